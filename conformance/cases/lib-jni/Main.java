import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A program's own JNI library, built with cc, goes through each part of the interface. */
public class Main {
    static class Derived extends Main {
        @Override String name() { return "derived"; }
    }

    static double scale = 1.5;
    float ratio = 0.25f;
    short small = -2;
    String label = "old";

    Main() {}
    Main(float ratio, String label) { this.ratio = ratio; this.label = label; }
    String name() { return "base"; }
    static float half(float value) { return value / 2; }
    static void collect() { System.gc(); }
    static void report(String what) { System.out.println(what + " on " + Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon()); }

    static String many(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t,
            double d2, double d3, double d4, double d5, double d6, double d7, float f8, double d9) {
        return Arrays.asList(z, b, (int) c, s, i, j, f, d, t, d2, d3, d4, d5, d6, d7, f8, d9).toString();
    }

    static native String relay(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t,
            double d2, double d3, double d4, double d5, double d6, double d7, float f8, double d9);
    static native byte narrow(int value);
    static native char narrow(long value);
    static native int registered(int value);
    static native void missing(int[] values);
    native synchronized float fields();
    static native Object[] calls(Main receiver);
    static native String strings(String text);
    static native long[] arrays(int[] values);
    static native int references(Object object);
    static native void fail(int how);
    static native ByteBuffer buffer(ByteBuffer source);
    static native Object reflect(Method method, Field field);
    static native void attach();

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("case.c"), Library.SOURCE);
        Path include = Path.of(System.getProperty("java.home"), "include");
        new ProcessBuilder("cc", "-shared", "-fPIC", "-pthread", "-I" + include, "-I" + include.resolve("linux"), "-o", "libcase.so", "case.c")
            .inheritIO().start().waitFor();
        System.load(new File("libcase.so").getAbsolutePath());

        System.out.println(relay(true, (byte) -1, '\uffff', (short) -3, -4, 1L << 40, 0.5f, 0.25, "t", 2, 3, 4, 5, 6, 7, 8, 9));
        System.out.println(narrow(0x1ff) + " " + (int) narrow(-1L) + " " + registered(20));
        Main main = new Main();
        System.out.println(main.fields() + " " + main.ratio + " " + main.small + " " + main.label + " " + scale);
        Object[] results = calls(new Derived());
        System.out.println(results[0] + " " + results[1] + " " + ((Main) results[2]).ratio + " " + ((Main) results[2]).label);
        System.out.println(strings("a\0\u00e9\ud83d\ude00z").chars().boxed().toList());
        int[] values = {1, 2, 3, 4};
        System.out.println(Arrays.toString(arrays(values)) + Arrays.toString(values));
        System.out.println(references(main));
        for (int how = 0; how < 8; how++) {
            try {
                if (how == 7) missing(null);
                fail(how);
                System.out.println("cleared");
            } catch (Throwable e) {
                System.out.println(e + " at " + e.getStackTrace()[0]);
            }
        }
        System.out.println(buffer(ByteBuffer.allocateDirect(8).put(5, (byte) 42)).get(1));
        System.out.println(Arrays.toString((Object[]) reflect(Main.class.getDeclaredMethod("name"), Main.class.getDeclaredField("scale"))));
        attach();
    }
}
