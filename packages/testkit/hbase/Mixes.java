import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;

/** Applies mutations that are written as walship's client takes them. See hbase-outbound/mix.ts. */
class Mixes {
  record Step(byte[] row, Map<String, byte[]> put, Map<String, Long> increment, List<String> delete, Long timestamp, Long version) {}

  /** All at once and in no order, so each row may come only once. */
  static void apply(String key, String name, List<Step> steps) throws Exception {
    Clusters.table(key, name).batchAll(steps.stream().map(Mixes::mutation).toList()).get();
  }

  static Mutation mutation(Step step) {
    long timestamp = step.timestamp == null ? HConstants.LATEST_TIMESTAMP : step.timestamp;
    if (step.put != null) {
      Put put = new Put(step.row, timestamp);
      step.put.forEach((column, value) -> put.addColumn(parts(column)[0], parts(column)[1], value));
      return put;
    }
    if (step.increment != null) {
      Increment increment = new Increment(step.row);
      step.increment.forEach((column, by) -> increment.addColumn(parts(column)[0], parts(column)[1], by));
      return increment;
    }
    Delete delete = new Delete(step.row);
    for (String column : step.delete) {
      byte[][] parts = parts(column);
      if (parts.length == 1 && step.version != null) delete.addFamilyVersion(parts[0], step.version);
      else if (parts.length == 1) delete.addFamily(parts[0], timestamp);
      else if (step.version != null) delete.addColumn(parts[0], parts[1], step.version);
      else delete.addColumns(parts[0], parts[1], timestamp);
    }
    return delete;
  }

  static byte[][] parts(String column) {
    return CellUtil.parseColumn(column.getBytes());
  }

  static List<String> lines(String key, String name) throws Exception {
    return Reads.lines(Clusters.table(key, name).scanAll(new Scan().readAllVersions()).get());
  }
}
