// Stresses instanceof, casts and array stores over many classes and interfaces; size is the number of objects tested.
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.Map;
import java.util.RandomAccess;
import java.util.TreeSet;

public class TypeTests {
    private static final Object[] SAMPLES = {
        "text", 1, 2.5, 3L, new int[1], new String[2], new ArrayList<>(), new LinkedList<>(), new HashMap<>(),
        new TreeSet<>(), new StringBuilder(), new Object(), null,
    };

    public static long run(int size) {
        Serializable[] kept = new Serializable[4];
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Object sample = SAMPLES[n % SAMPLES.length];
            checksum += sample instanceof Number ? 1 : sample instanceof CharSequence ? 2 : sample instanceof Map ? 3 : 4;
            checksum += sample instanceof Collection && sample instanceof RandomAccess ? 5 : sample instanceof Object[] ? 6 : 7;
            if (sample instanceof Serializable serializable) {
                kept[n & 3] = serializable;
            }
            checksum += Comparable.class.isInstance(kept[n >> 2 & 3]) ? 8 : 9;
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
