// Stresses the identity hashes of new and of old objects; size is the number of objects.
import java.util.IdentityHashMap;
import java.util.Map;

public class IdentityHashes {
    public static long run(int size) {
        Map<Object, Integer> numbers = new IdentityHashMap<>();
        Object[] recent = new Object[512];
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Integer old = numbers.remove(recent[n % recent.length]);
            numbers.put(recent[n % recent.length] = new Object(), n & 127);
            checksum += (old == null ? 0 : old) + numbers.get(recent[n % recent.length]);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
