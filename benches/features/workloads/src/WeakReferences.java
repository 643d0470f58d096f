// Stresses making, reading and clearing weak references; size is the number of references.
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;

public class WeakReferences {
    public static long run(int size) {
        Map<Object, Integer> numbers = new WeakHashMap<>();
        Object[] recent = new Object[1000];
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Object key = recent[n % recent.length] = new int[4];
            numbers.put(key, n);
            checksum += new WeakReference<>(key).get() == key ? numbers.getOrDefault(recent[n * 7 % recent.length], 0) : -1;
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
