import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Hadoop's local runner, set to use every core. */
final class LocalRunner {
    static final int CORES = Runtime.getRuntime().availableProcessors();

    static Job job(Class<?> key, Class<?> value) throws Exception {
        Configuration conf = new Configuration();
        // By default the local runner runs one task at a time and is polled for completion every 5 seconds.
        conf.setInt("mapreduce.local.map.tasks.maximum", CORES);
        conf.setInt("mapreduce.local.reduce.tasks.maximum", CORES);
        conf.setInt("mapreduce.client.completion.pollinterval", 50);
        conf.set("hadoop.tmp.dir", System.getProperty("java.io.tmpdir") + "/hadoop");
        conf.setInt("mapreduce.task.io.sort.factor", 100);

        Job job = Job.getInstance(conf);
        job.setNumReduceTasks(CORES);
        job.setOutputKeyClass(key);
        job.setOutputValueClass(value);
        return job;
    }

    static void run(Job job, String input, String output) throws Exception {
        FileInputFormat.addInputPath(job, new Path(input));
        FileOutputFormat.setOutputPath(job, new Path(output));
        System.exit(job.waitForCompletion(false) ? 0 : 1);
    }
}
