import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.zip.CRC32;
import org.apache.hadoop.hbase.client.*;

/** The benchmarks' workloads. Row i has a scattered key of 16 hex digits, and 100 random bytes in d:v. */
class Load {
  static final byte[] FAMILY = {'d'}, COLUMN = {'v'};
  static final AtomicLong probes = new AtomicLong(1L << 40);

  static long scatter(long i) {
    i = (i ^ (i >>> 30)) * 0xbf58476d1ce4e5b9L;
    i = (i ^ (i >>> 27)) * 0x94d049bb133111ebL;
    return i ^ (i >>> 31);
  }

  static byte[] row(long i) {
    return HexFormat.of().toHexDigits(scatter(i)).getBytes();
  }

  static Put put(long i) {
    byte[] value = new byte[100];
    ThreadLocalRandom.current().nextBytes(value);
    return new Put(row(i), true).addColumn(FAMILY, COLUMN, value);
  }

  /** Makes `calls` calls, `width` at a time. */
  static void inFlight(int width, int calls, IntFunction<CompletableFuture<?>> call) throws Exception {
    Semaphore room = new Semaphore(width);
    AtomicReference<Throwable> failure = new AtomicReference<>();
    for (int i = 0; i < calls && failure.get() == null; i++) {
      room.acquire();
      call.apply(i).whenComplete((result, error) -> {
        failure.compareAndSet(null, error);
        room.release();
      });
    }
    room.acquire(width);
    if (failure.get() != null) throw new ExecutionException(failure.get());
  }

  static void batches(String key, String name, int rows) throws Exception {
    var table = Clusters.table(key, name);
    inFlight(4, rows / 1000, batch -> {
      List<Put> puts = new ArrayList<>(1000);
      for (int i = 0; i < 1000; i++) puts.add(put(batch * 1000L + i));
      return table.putAll(puts);
    });
  }

  static void singlePuts(String key, String name, int rows) throws Exception {
    var table = Clusters.table(key, name);
    inFlight(64, rows, i -> table.put(put(i)));
  }

  static void gets(String key, String name, int rows, int count) throws Exception {
    var table = Clusters.table(key, name);
    inFlight(64, count, i -> table.get(new Get(row(Math.floorMod(scatter(~i), rows)))).thenAccept(result -> {
      if (result.isEmpty()) throw new IllegalStateException("A row is missing.");
    }));
  }

  /** Writes one more row, and returns its number. */
  static long mark(String key, String name) throws Exception {
    long i = probes.incrementAndGet();
    Clusters.table(key, name).put(put(i)).get();
    return i;
  }

  static void await(String key, String name, long mark, long pauseMs) throws Exception {
    var table = Clusters.table(key, name);
    for (long end = System.currentTimeMillis() + 600_000; !table.exists(new Get(row(mark))).get(); LockSupport.parkNanos(pauseMs * 1_000_000)) {
      if (System.currentTimeMillis() > end) throw new TimeoutException("The mark never arrived.");
    }
  }

  /** Under 1,000 puts a second: milliseconds from sending a put to reading it on the peer. */
  static List<Double> lags(String key, String peerKey, String name, int seconds) throws Exception {
    var source = Clusters.table(key, name);
    ScheduledExecutorService background = Executors.newSingleThreadScheduledExecutor();
    background.scheduleAtFixedRate(() -> source.put(put(probes.incrementAndGet())), 0, 1, TimeUnit.MILLISECONDS);
    List<Double> lags = new ArrayList<>();
    for (long end = System.currentTimeMillis() + seconds * 1000L; System.currentTimeMillis() < end;) {
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(5_000_000, 15_000_000));
      long start = System.nanoTime();
      await(peerKey, name, mark(key, name), 0);
      lags.add((System.nanoTime() - start) / 1e6);
    }
    background.shutdown();
    background.awaitTermination(1, TimeUnit.MINUTES);
    return lags;
  }

  static long count(String key, String name) throws Exception {
    long rows = 0;
    try (ResultScanner scanner = Clusters.table(key, name).getScanner(new Scan().setCacheBlocks(false))) {
      while (scanner.next() != null) rows++;
    }
    return rows;
  }

  record Digest(long rows, int checksum) {}

  static Digest digest(String key, String name) throws Exception {
    long rows = 0;
    int checksum = 0;
    try (ResultScanner scanner = Clusters.table(key, name).getScanner(new Scan().setCacheBlocks(false))) {
      for (Result result : scanner) {
        CRC32 crc = new CRC32();
        crc.update(result.getRow());
        crc.update(result.value());
        checksum ^= (int) crc.getValue();
        rows++;
      }
    }
    return new Digest(rows, checksum);
  }
}
