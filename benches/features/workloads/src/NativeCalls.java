// Stresses short calls through JNI, into the library's own zlib; size is the number of calls.
import java.util.zip.Adler32;
import java.util.zip.Deflater;

public class NativeCalls {
    public static long run(int size) {
        Adler32 adler = new Adler32();
        Deflater deflater = new Deflater();
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            adler.update(n);
            checksum += adler.getValue() + deflater.getAdler();
        }
        deflater.end();
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
