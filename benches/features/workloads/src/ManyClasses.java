// Stresses defining, linking and dropping classes; size is the number of classes.
import java.io.IOException;
import java.io.InputStream;
import java.util.function.IntUnaryOperator;

public class ManyClasses {
    public static class Plugin implements IntUnaryOperator {
        private static final int[] TABLE = {3, 1, 4, 1, 5};

        public int applyAsInt(int x) {
            return x * TABLE[x % TABLE.length];
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static long run(int size) throws IOException, ReflectiveOperationException {
        long checksum = 0;
        try (InputStream in = ManyClasses.class.getResourceAsStream("ManyClasses$Plugin.class")) {
            byte[] bytes = in.readAllBytes();
            for (int n = 0; n < size; n++) {
                checksum += ((IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance()).applyAsInt(n);
            }
        }
        return checksum;
    }

    public static void main(String[] a) throws IOException, ReflectiveOperationException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
