import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.TreeMap;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;

/** For each word, its total and its count in each file: InvertedIndex INPUT OUTPUT. */
public class InvertedIndex {
    public static class WordsByFile extends Mapper<LongWritable, Text, Text, Text> {
        private final String folder = "file:" + System.getProperty("user.dir") + "/";
        private final Text word = new Text();
        private final Text path = new Text();

        @Override
        protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
            if (offset.get() == 0) {
                path.set(context.getConfiguration().get(MRJobConfig.MAP_INPUT_FILE).substring(folder.length()));
            }
            for (StringTokenizer words = new StringTokenizer(line.toString()); words.hasMoreTokens(); ) {
                word.set(words.nextToken());
                context.write(word, path);
            }
        }
    }

    public static class Postings extends Reducer<Text, Text, Text, Text> {
        @Override
        protected void reduce(Text word, Iterable<Text> paths, Context context)
                throws IOException, InterruptedException {
            Map<String, Integer> counts = new HashMap<>();
            int total = 0;
            for (Text path : paths) {
                counts.merge(path.toString(), 1, Integer::sum);
                total++;
            }
            StringBuilder row = new StringBuilder().append(total);
            new TreeMap<>(counts).forEach((path, count) -> row.append('\t').append(path).append(':').append(count));
            context.write(word, new Text(row.toString()));
        }
    }

    public static void main(String[] args) throws Exception {
        Job job = LocalRunner.job(Text.class, Text.class);
        job.setInputFormatClass(CombineTextInputFormat.class); // or each small file would be a task
        CombineTextInputFormat.setMaxInputSplitSize(job, 8 << 20);
        job.setMapperClass(WordsByFile.class);
        job.setReducerClass(Postings.class);
        // To list a folder, Hadoop without its native library starts `ls` for each file. A glob does not.
        LocalRunner.run(job, args[0] + "/*/*.txt", args[1]);
    }
}
