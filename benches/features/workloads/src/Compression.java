// Stresses writing and reading gzip streams; size is the number of rounds.
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

public class Compression {
    public static long run(int size) throws IOException {
        byte[] data = new byte[20_000];
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            for (int i = 0; i < data.length; i++) {
                data[i] = (byte) ('a' + (i * i + n) / 97 % 20);
            }
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream out = new GZIPOutputStream(packed)) {
                out.write(data);
            }
            try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
                checksum += Arrays.hashCode(in.readAllBytes());
            }
        }
        return checksum;
    }

    public static void main(String[] a) throws IOException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
