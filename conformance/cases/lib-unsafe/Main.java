import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import sun.misc.Unsafe;

/** Unsafe on fields, statics, arrays and raw memory, across collections. */
public class Main {
    static long counter = 5;
    static Object shared;
    byte small = -3;
    char letter = '\uffee';
    Object held;

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);

        Main main = new Main();
        long held = unsafe.objectFieldOffset(Main.class.getDeclaredField("held"));
        System.out.println(unsafe.getByte(main, unsafe.objectFieldOffset(Main.class.getDeclaredField("small"))));
        System.out.println((int) unsafe.getChar(main, unsafe.objectFieldOffset(Main.class.getDeclaredField("letter"))));
        System.gc();
        System.out.println(unsafe.compareAndSwapObject(main, held, null, new int[] {1, 2}) + " " + unsafe.compareAndSwapObject(main, held, null, ""));

        Field field = Main.class.getDeclaredField("counter");
        System.out.println(unsafe.getAndAddLong(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), -7) + " " + counter);
        field = Main.class.getDeclaredField("shared");
        unsafe.putObjectVolatile(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new StringBuilder("kept"));
        byte[][] garbage = new byte[16][];
        for (int i = 0; i < 20_000; i++) garbage[i % 16] = new byte[1000];
        System.out.println(shared + " " + Arrays.toString((int[]) main.held));

        long memory = unsafe.allocateMemory(8);
        unsafe.setMemory(memory, 8, (byte) 1);
        memory = unsafe.reallocateMemory(memory, 1 << 20);
        unsafe.putShort(memory + 3, (short) -2);
        byte[] bytes = new byte[8];
        unsafe.copyMemory(null, memory, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, 8);
        System.out.println(Arrays.toString(bytes) + " " + unsafe.getInt(memory + 1));
        unsafe.freeMemory(memory);

        ByteBuffer buffer = ByteBuffer.allocateDirect(64).order(ByteOrder.BIG_ENDIAN);
        buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
        System.out.println(buffer.get(3) + " " + buffer.getLong(24));

        System.out.println(((Main) unsafe.allocateInstance(Main.class)).small);
        for (Class<?> type : new Class<?>[] {Number.class, Runnable.class, int[].class, Class.class}) {
            try {
                unsafe.allocateInstance(type);
            } catch (Exception e) {
                System.out.println(e.getClass());
            }
        }
    }
}
