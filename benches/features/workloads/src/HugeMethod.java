// Stresses one method of 30 KB, which it writes itself; size is the number of calls.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

public class HugeMethod {
    private static final int STEPS = 3000;
    private static Method huge;

    /** A class with one method, {@code static int apply(int x)}, that repeats {@code x = x * k ^ x >>> 3}. */
    private static byte[] classFile() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        writeShorts(out, 0, 61, 8);
        for (String text : new String[] {"Huge", "java/lang/Object", "apply", "(I)I", "Code"}) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        writeShorts(out, 0x21, 6, 7, 0, 0, 1, 9, 3, 4, 1, 5);
        int length = 10 * STEPS + 2;
        out.writeInt(length + 12);
        writeShorts(out, 3, 1, 0, length);
        for (int step = 0; step < STEPS; step++) {
            // iload_0, sipush k, imul, iload_0, iconst_3, iushr, ixor, istore_0
            out.write(new byte[] {26, 17, (byte) (step >> 7), (byte) (2 * step + 1), 104, 26, 6, 124, (byte) 130, 59});
        }
        out.write(new byte[] {26, (byte) 172});
        writeShorts(out, 0, 0, 0);
        return bytes.toByteArray();
    }

    private static void writeShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    public static long run(int size) throws IOException, ReflectiveOperationException {
        if (huge == null) {
            huge = MethodHandles.lookup().defineClass(classFile()).getMethod("apply", int.class);
        }
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            checksum = checksum * 31 + (Integer) huge.invoke(null, n);
        }
        return checksum;
    }

    public static void main(String[] a) throws IOException, ReflectiveOperationException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
