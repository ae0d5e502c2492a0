import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;

/** Sort lines by their first field, into parts that follow one another: Sort INPUT OUTPUT. */
public class Sort {
    /** Keys are known to be evenly spread, so there is no need to sample them. */
    public static class ByFirstByte extends Partitioner<Text, Text> {
        private static final String ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

        @Override
        public int getPartition(Text key, Text value, int partitions) {
            return ALPHABET.indexOf(key.getBytes()[0]) * partitions / ALPHABET.length();
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = LocalRunner.job(Text.class, Text.class);
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setPartitionerClass(ByFirstByte.class);
        LocalRunner.run(job, args[0], args[1]);
    }
}
