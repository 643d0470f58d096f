// Stresses heap and direct buffers, by the value and in bulk; size is the number of rounds.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;

public class Buffers {
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(4096).order(ByteOrder.LITTLE_ENDIAN);

    public static long run(int size) {
        ByteBuffer heap = ByteBuffer.allocate(4096);
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            for (heap.clear(); heap.hasRemaining(); ) {
                heap.putLong(checksum + heap.position()).putInt(n).putShort((short) 5).put((byte) n).put((byte) 1);
            }
            DIRECT.clear().put(heap.flip()).flip();
            for (IntBuffer ints = DIRECT.asIntBuffer(); ints.hasRemaining(); ) {
                checksum += ints.get();
            }
            for (int at = 0; at < DIRECT.limit(); at += 8) {
                checksum ^= DIRECT.getLong(at);
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
