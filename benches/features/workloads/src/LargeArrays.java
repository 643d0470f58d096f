// Stresses allocating arrays of up to several megabytes; size is the number of arrays.
public class LargeArrays {
    static volatile Object kept;

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            int length = 20_000 << n % 6;
            if (n % 3 == 0) {
                kept = new Object[length];
            } else if (n % 3 == 1) {
                kept = new double[length / 500][500];
            } else {
                long[] numbers = new long[length];
                for (int i = 0; i < length; i += 64) {
                    numbers[i] = i + n;
                }
                checksum += numbers[length / 128 * 64];
                kept = numbers;
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
