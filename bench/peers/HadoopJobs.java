import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** HadoopJobs wchash|sort|join IN_DIR OUT_DIR [key=value ...], on LocalJobRunner. */
public class HadoopJobs {
  /** In-mapper combining: the usual hand optimisation of WordCount. */
  public static class HashedWords extends Mapper<LongWritable, Text, Text, IntWritable> {
    final Text word = new Text();
    final java.util.HashMap<Text, int[]> counts = new java.util.HashMap<>();
    protected void map(LongWritable k, Text line, Context c) {
      byte[] b = line.getBytes();
      for (int i = 0, start = 0, n = line.getLength(); i <= n; i++) {
        if (i == n || b[i] == ' ' || (b[i] >= 9 && b[i] <= 13)) {
          if (i > start) {
            word.set(b, start, i - start);
            int[] count = counts.get(word);
            if (count == null) counts.put(new Text(word), new int[] {1}); else count[0]++;
          }
          start = i + 1;
        }
      }
    }
    protected void cleanup(Context c) throws IOException, InterruptedException {
      for (var e : counts.entrySet()) c.write(e.getKey(), new IntWritable(e.getValue()[0]));
    }
  }
  public static class Lines extends Mapper<LongWritable, Text, Text, NullWritable> {
    protected void map(LongWritable k, Text line, Context c) throws IOException, InterruptedException {
      c.write(line, NullWritable.get());
    }
  }
  /** Keys are uniform over printable ASCII, so a fixed split gives total order with no sampling pass. */
  public static class Range extends Partitioner<Text, NullWritable> {
    public int getPartition(Text k, NullWritable v, int n) { return (k.getBytes()[0] - 32) * n / 95; }
  }
  /** A map-side join, Hadoop's fastest when one side fits in memory. The tasks share one table. */
  public static class Join extends Mapper<LongWritable, Text, Text, NullWritable> {
    static final java.util.HashMap<Text, byte[]> users = new java.util.HashMap<>();
    final Text key = new Text(), row = new Text();
    protected void setup(Context c) throws IOException {
      synchronized (users) {
        if (!users.isEmpty()) return;
        for (var file : new java.io.File(c.getConfiguration().get("users")).listFiles())
          for (String line : java.nio.file.Files.readAllLines(file.toPath()))
            users.put(new Text(line.substring(0, line.indexOf('\t'))), line.getBytes());
      }
    }
    protected void map(LongWritable k, Text line, Context c) throws IOException, InterruptedException {
      byte[] b = line.getBytes();
      int tab = 0;
      while (b[tab] != '\t') tab++;
      key.set(b, 0, tab);
      byte[] user = users.get(key);
      if (user == null) return;
      row.set(user);
      row.append(b, tab, line.getLength() - tab);
      c.write(row, NullWritable.get());
    }
  }

  public static void main(String[] a) throws Exception {
    Configuration conf = new Configuration();
    int cores = Runtime.getRuntime().availableProcessors();
    String tmp = System.getProperty("java.io.tmpdir");
    conf.set("mapreduce.framework.name", "local");
    conf.set("hadoop.tmp.dir", tmp + "/hadoop");
    conf.set("mapreduce.jobtracker.staging.root.dir", tmp + "/staging");
    conf.setInt("mapreduce.local.map.tasks.maximum", cores);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", cores);
    conf.setInt("mapreduce.task.io.sort.mb", 400);
    conf.setInt("mapreduce.task.io.sort.factor", 64);
    conf.setInt("io.file.buffer.size", 131072);
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128L << 20);
    for (int i = 3; i < a.length; i++) conf.set(a[i].split("=")[0], a[i].split("=")[1]);
    Job job = Job.getInstance(conf, a[0]);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(NullWritable.class);
    switch (a[0]) {
      case "wchash" -> {
        job.setMapperClass(HashedWords.class);
        job.setReducerClass(IntSumReducer.class);
        job.setOutputValueClass(IntWritable.class);
        job.setNumReduceTasks(cores);
      }
      case "sort" -> { job.setMapperClass(Lines.class); job.setPartitionerClass(Range.class); job.setNumReduceTasks(cores); }
      case "join" -> { job.setMapperClass(Join.class); job.setNumReduceTasks(0); }
      default -> throw new IllegalArgumentException(a[0]);
    }
    FileInputFormat.addInputPath(job, new Path(a[1]));
    FileOutputFormat.setOutputPath(job, new Path(a[2]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
