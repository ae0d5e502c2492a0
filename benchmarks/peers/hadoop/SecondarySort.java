import java.io.IOException;
import java.util.StringJoiner;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;

/**
 * Each visitor's pages in the order of their times: SecondarySort INPUT OUTPUT.
 * The key is the text "visitor TAB time", so that it is sorted, grouped and partitioned as bytes.
 */
public class SecondarySort {
    private static final int VISITOR_BYTES = 16;
    private static final int KEY_BYTES = VISITOR_BYTES + "\t2026-01-01 00:00:00".length();

    public static class ByVisitorAndTime extends Mapper<LongWritable, Text, Text, Text> {
        private final Text key = new Text();
        private final Text page = new Text();

        @Override
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            key.set(line.getBytes(), 0, KEY_BYTES);
            page.set(line.getBytes(), KEY_BYTES + 1, line.getLength() - KEY_BYTES - 1);
            context.write(key, page);
        }
    }

    public static class ByVisitor extends Partitioner<Text, Text> {
        @Override
        public int getPartition(Text key, Text page, int partitions) {
            return Math.floorMod(WritableComparator.hashBytes(key.getBytes(), VISITOR_BYTES), partitions);
        }
    }

    public static class SameVisitor extends Text.Comparator {
        @Override
        public int compare(byte[] left, int leftStart, int leftSize, byte[] right, int rightStart, int rightSize) {
            // The first byte of a short Text is its length.
            return compareBytes(left, leftStart + 1, VISITOR_BYTES, right, rightStart + 1, VISITOR_BYTES);
        }
    }

    public static class Journey extends Reducer<Text, Text, Text, Text> {
        private final Text visitor = new Text();

        @Override
        protected void reduce(Text key, Iterable<Text> pages, Context context)
                throws IOException, InterruptedException {
            visitor.set(key.getBytes(), 0, VISITOR_BYTES);
            StringJoiner journey = new StringJoiner(" ");
            for (Text page : pages) {
                journey.add(page.toString());
            }
            context.write(visitor, new Text(journey.toString()));
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = LocalRunner.job(Text.class, Text.class);
        job.setMapperClass(ByVisitorAndTime.class);
        job.setPartitionerClass(ByVisitor.class);
        job.setGroupingComparatorClass(SameVisitor.class);
        job.setReducerClass(Journey.class);
        LocalRunner.run(job, args[0], args[1]);
    }
}
