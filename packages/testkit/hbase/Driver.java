import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.lang.reflect.*;
import java.util.Arrays;
import java.util.concurrent.*;
import org.apache.hbase.thirdparty.com.google.gson.*;

/** Reads lines of {id, method: "Class.method", args} and answers each with {id, result} or {id, error}. */
public class Driver {
  record Call(int id, String method, JsonArray args) {}

  static final Gson JSON = new GsonBuilder()
      .registerTypeAdapter(byte[].class, (JsonSerializer<byte[]>) (bytes, type, context) -> new JsonPrimitive(new String(bytes, ISO_8859_1)))
      .registerTypeAdapter(byte[].class, (JsonDeserializer<byte[]>) (text, type, context) -> text.getAsString().getBytes(ISO_8859_1))
      .create();
  static final PrintStream ANSWERS = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);

  public static void main(String[] none) throws IOException {
    System.setOut(System.err);
    ExecutorService threads = Executors.newCachedThreadPool();
    new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines()
        .forEach(line -> threads.execute(() -> ANSWERS.println(answer(JSON.fromJson(line, Call.class)))));
    Runtime.getRuntime().halt(0);
  }

  static JsonObject answer(Call call) {
    JsonObject answer = new JsonObject();
    answer.addProperty("id", call.id);
    try {
      answer.add("result", JSON.toJsonTree(run(call)));
    } catch (Throwable error) {
      answer.addProperty("error", (error instanceof InvocationTargetException ? error.getCause() : error).toString());
    }
    return answer;
  }

  static Object run(Call call) throws Exception {
    String[] name = call.method.split("\\.");
    Method method = Arrays.stream(Class.forName(name[0]).getDeclaredMethods())
        .filter(each -> each.getName().equals(name[1]) && each.getParameterCount() == call.args.size())
        .findFirst().orElseThrow(() -> new NoSuchMethodException("with " + call.args.size() + " arguments"));
    Object[] args = new Object[call.args.size()];
    Arrays.setAll(args, at -> JSON.fromJson(call.args.get(at), method.getGenericParameterTypes()[at]));
    Object result = method.invoke(null, args);
    return result instanceof Future<?> pending ? pending.get() : result;
  }
}
