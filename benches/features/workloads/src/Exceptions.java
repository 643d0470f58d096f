// Stresses throwing new and implicit exceptions across calls; size is the number of throws.
public class Exceptions {
    private static int descend(int depth, int[] values, int n) {
        if (depth > 0) {
            return descend(depth - 1, values, n) + 1;
        }
        if (n % 3 == 0) {
            throw new IllegalStateException("refused");
        }
        return n % 3 == 1 ? values[n] : Integer.parseInt("x");
    }

    public static long run(int size) {
        long checksum = 0;
        int[] values = new int[1];
        for (int n = 0; n < size; n++) {
            try {
                checksum += descend(n % 8, values, n);
            } catch (IllegalStateException | NumberFormatException e) {
                checksum += e.getMessage().length();
            } catch (ArrayIndexOutOfBoundsException e) {
                checksum += n;
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
