// Stresses var handles for fields, elements and views of bytes; size is the number of accesses of each.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

public class VarHandles {
    private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);
    private static final VarHandle VIEW = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle TOTAL;

    static {
        try {
            TOTAL = MethodHandles.lookup().findVarHandle(VarHandles.class, "total", long.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private long total;

    public static long run(int size) {
        VarHandles holder = new VarHandles();
        int[] counts = new int[64];
        byte[] bytes = new byte[256];
        for (int n = 0; n < size; n++) {
            ELEMENT.setRelease(counts, n & 63, (int) ELEMENT.getAcquire(counts, n * 7 & 63) + n);
            VIEW.set(bytes, n % 200, holder.total);
            TOTAL.setOpaque(holder, (long) TOTAL.getVolatile(holder) + (long) VIEW.get(bytes, n % 190) + counts[1]);
        }
        return holder.total;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
