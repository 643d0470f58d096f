// Stresses CRC-32, CRC-32C, Adler-32 and Base64 over short and long arrays; size is the number of rounds.
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Checksums {
    public static long run(int size) {
        byte[] data = new byte[8192];
        new Random(1).nextBytes(data);
        Checksum[] sums = {new CRC32(), new CRC32C(), new Adler32()};
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            for (Checksum sum : sums) {
                sum.update(data, 0, n % 2 == 0 ? data.length : 40);
                checksum = checksum * 31 + sum.getValue();
            }
            if (n % 4 == 0) {
                checksum += Base64.getDecoder().decode(Base64.getEncoder().encode(data))[n % data.length];
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
