// Stresses writing and reading a file by lines, and at random; size is the number of lines.
import java.io.BufferedReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;

public class FileAccess {
    public static long run(int size) throws IOException {
        Path file = Files.createTempFile("lines", ".txt");
        try {
            try (Writer out = Files.newBufferedWriter(file)) {
                for (int n = 0; n < size; n++) {
                    out.write("line " + n + " of a file that is read back\n");
                }
            }
            long checksum = 0;
            try (BufferedReader in = Files.newBufferedReader(file); RandomAccessFile any = new RandomAccessFile(file.toFile(), "r")) {
                for (String line; (line = in.readLine()) != null; ) {
                    checksum += line.length();
                    if (checksum % 32 == 0) {
                        any.seek(checksum / 2);
                        checksum += any.read() & 1;
                    }
                }
            }
            return checksum;
        } finally {
            Files.delete(file);
        }
    }

    public static void main(String[] a) throws IOException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
