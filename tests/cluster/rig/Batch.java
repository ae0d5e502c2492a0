import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.ToolRunner;

/** Runs the orders in a file, which has a 1 between orders and a 0 between words, and lists their statuses. */
public class Batch {
  public static void main(String[] files) throws Exception {
    try (PrintStream statuses = new PrintStream(files[1])) {
      for (String line : Files.readString(Paths.get(files[0])).split("\1")) {
        String[] words = line.split("\0", -1);
        String[] arguments = Arrays.copyOfRange(words, 1, words.length);
        int status = 0;
        try {
          switch (words[0]) {
            case "streaming" -> status = ToolRunner.run(new Configuration(), new StreamJob(), arguments);
            case "write" -> write(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
            case "dump" -> dump(arguments[0], arguments[1]);
            default -> throw new IllegalArgumentException(words[0]);
          }
        } catch (Exception error) {
          error.printStackTrace();
          status = -1;
        }
        statuses.println(status);
      }
    }
    System.exit(0);
  }

  /** Makes a SequenceFile of the rows of a text file, which are written as `dump` writes them. */
  static void write(String rows, String target, String keyType, String valueType, String kind, String codec)
      throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("io.seqfile.compress.blocksize", 20000);
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("origin"), new Text("a test"));
    Class<?> codecClass = Class.forName("org.apache.hadoop.io.compress." + codec);
    try (SequenceFile.Writer writer = SequenceFile.createWriter(
        conf,
        SequenceFile.Writer.file(new Path(target)),
        SequenceFile.Writer.keyClass(Class.forName("org.apache.hadoop.io." + keyType)),
        SequenceFile.Writer.valueClass(Class.forName("org.apache.hadoop.io." + valueType)),
        SequenceFile.Writer.metadata(metadata),
        SequenceFile.Writer.compression(
            SequenceFile.CompressionType.valueOf(kind),
            (CompressionCodec) ReflectionUtils.newInstance(codecClass, conf)))) {
      for (String row : Files.readAllLines(Paths.get(rows))) {
        String[] sides = row.split("\t", -1);
        writer.append(parse(keyType, sides[0]), parse(valueType, sides[1]));
      }
    }
  }

  static Writable parse(String type, String text) {
    return switch (type) {
      case "Text" -> new Text(text);
      case "BytesWritable" -> new BytesWritable(HexFormat.ofDelimiter(" ").parseHex(text));
      case "BooleanWritable" -> new BooleanWritable(Boolean.parseBoolean(text));
      case "ByteWritable" -> new ByteWritable(Byte.parseByte(text));
      case "ShortWritable" -> new ShortWritable(Short.parseShort(text));
      case "IntWritable" -> new IntWritable(Integer.parseInt(text));
      case "LongWritable" -> new LongWritable(Long.parseLong(text));
      case "VIntWritable" -> new VIntWritable(Integer.parseInt(text));
      case "VLongWritable" -> new VLongWritable(Long.parseLong(text));
      case "FloatWritable" -> new FloatWritable(Float.parseFloat(text));
      case "DoubleWritable" -> new DoubleWritable(Double.parseDouble(text));
      case "MD5Hash" -> MD5Hash.digest(text);
      default -> NullWritable.get();
    };
  }

  /** Writes a SequenceFile's types, and then its rows. It is read in small splits, to try its sync marks too. */
  static void dump(String source, String target) throws Exception {
    Configuration conf = new Configuration();
    long size = Files.size(Paths.get(source));
    try (PrintStream out = new PrintStream(target, "UTF-8")) {
      for (long start = 0; start < size; start += 50000) {
        var split = new org.apache.hadoop.mapred.FileSplit(new Path(source), start, 50000, new String[0]);
        var reader = new org.apache.hadoop.mapred.SequenceFileRecordReader<Object, Object>(conf, split);
        if (start == 0) {
          out.println(reader.getKeyClass().getSimpleName() + "\t" + reader.getValueClass().getSimpleName());
        }
        Object key = reader.createKey(), value = reader.createValue();
        while (reader.next(key, value)) {
          out.println(key + "\t" + value);
        }
        reader.close();
      }
    }
  }
}
