// Stresses copying, filling, comparing, sorting and searching short and long arrays; size is the number of rounds.
import java.util.Arrays;

public class ArrayOperations {
    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            int length = n % 16 == 0 ? 2000 : 12;
            int[] numbers = new int[length];
            int seed = n;
            Arrays.setAll(numbers, i -> (i + seed) * 0x2c1b3c6d >> 12);
            int[] sorted = numbers.clone();
            Arrays.sort(sorted, 0, Math.min(length, 100));
            String[] names = new String[length];
            Arrays.fill(names, "name");
            Object[] longer = Arrays.copyOf(names, length + 5, Object[].class);
            System.arraycopy(longer, 0, longer, 3, length);
            checksum += Arrays.mismatch(numbers, sorted) + Arrays.binarySearch(sorted, 0, 12, numbers[3]);
            checksum += Arrays.equals(names, 0, 9, longer, n % 5, n % 5 + 9) ? Arrays.hashCode(sorted) : 1;
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
