import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;

/** Each order with its customer's name and city: Join INPUT OUTPUT. */
public class Join {
    public static class ByCustomer extends Mapper<LongWritable, Text, Text, Text> {
        private final Text customer = new Text();
        private final Text row = new Text();
        private boolean readsCustomers;

        @Override
        protected void setup(Context context) {
            readsCustomers = ((FileSplit) context.getInputSplit()).getPath().getName().equals("customers.tsv");
        }

        @Override
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            String[] fields = line.toString().split("\t");
            customer.set(fields[readsCustomers ? 0 : 1]);
            row.set(readsCustomers ? "c" + fields[1] + "\t" + fields[2] : "o" + fields[0] + "\t" + fields[4]);
            context.write(customer, row);
        }
    }

    public static class Match extends Reducer<Text, Text, Text, Text> {
        private final Text joined = new Text();

        @Override
        protected void reduce(Text customer, Iterable<Text> rows, Context context)
                throws IOException, InterruptedException {
            String details = null;
            List<String> orders = new ArrayList<>();
            for (Text row : rows) {
                String fields = row.toString().substring(1);
                if (row.charAt(0) == 'c') {
                    details = fields;
                } else {
                    orders.add(fields);
                }
            }
            if (details != null) {
                for (String order : orders) {
                    joined.set(details + "\t" + order);
                    context.write(customer, joined);
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = LocalRunner.job(Text.class, Text.class);
        job.setMapperClass(ByCustomer.class);
        job.setReducerClass(Match.class);
        LocalRunner.run(job, args[0], args[1]);
    }
}
