// A store through a buffer, a view or Unsafe is seen by the next plain read of the same memory.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import sun.misc.Unsafe;

public class Main {
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    static final Unsafe UNSAFE;
    static final VarHandle SHARED_HANDLE;
    static final Object SHARED_BASE;
    static final long SHARED_OFFSET;
    static int shared;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            SHARED_HANDLE = MethodHandles.lookup().findStaticVarHandle(Main.class, "shared", int.class);
            SHARED_BASE = UNSAFE.staticFieldBase(Main.class.getDeclaredField("shared"));
            SHARED_OFFSET = UNSAFE.staticFieldOffset(Main.class.getDeclaredField("shared"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long arrays(byte[] bytes, ByteBuffer wrapped, boolean[] flags, double[] doubles) {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            sum += bytes[3] + (flags[0] ? 7 : 0) + (long) doubles[0];
            wrapped.putInt(0, i);
            sum = 3 * sum + bytes[3];
            LONGS.set(bytes, 0, (long) i << 25);
            UNSAFE.putByte(flags, Unsafe.ARRAY_BOOLEAN_BASE_OFFSET, (byte) (i & 1));
            UNSAFE.putLong(doubles, Unsafe.ARRAY_DOUBLE_BASE_OFFSET, Double.doubleToRawLongBits(i));
        }
        return sum;
    }

    static long outside(ByteBuffer direct, ByteBuffer twin) {
        long sum = 12345;
        for (int i = 0; i < 50; i++) {
            sum += twin.getInt(4);
            direct.putLong(0, sum);
            sum = 3 * sum + twin.get(7);
        }
        return sum;
    }

    static long statics() {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            sum += shared;
            UNSAFE.putInt(SHARED_BASE, SHARED_OFFSET, i);
            sum = 3 * sum + shared;
            SHARED_HANDLE.set(-i);
        }
        return sum;
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[8];
        ByteBuffer direct = ByteBuffer.allocateDirect(8), twin = direct.duplicate();
        long arrays = 0, outside = 0, statics = 0;
        for (int round = 0; round < 5000; round++) {
            arrays = 31 * arrays + arrays(bytes, ByteBuffer.wrap(bytes), new boolean[1], new double[1]);
            outside = 31 * outside + outside(direct, twin);
            statics = 31 * statics + statics();
        }
        System.out.println(arrays + " " + outside + " " + statics);
    }
}
