// Loops that run in vector lanes give the same results at every length, with mixed widths, totals and selects.
import java.util.Arrays;
import java.util.Random;

public class Main {
    static int narrowSums(byte[] bytes, char[] chars, short[] shorts) {
        int sum = 0, most = Integer.MIN_VALUE, bits = 0;
        for (int i = 0; i < bytes.length; i++) {
            sum += bytes[i] * shorts[i] + (bytes[i] & 0xff);
            most = Math.max(most, shorts[i] - chars[i]);
            bits ^= chars[i] * i;
        }
        return sum + 31 * most + 961 * bits;
    }

    static long wideSum(int[] ints, long[] longs, int limit) {
        long sum = 1;
        for (int i = ints.length - 1; i >= 0; i--) {
            sum += ints[i] + (longs[i] >>> 3) + (5 * i + 1);
        }
        for (int value : ints) {
            if (value < limit) sum += value;
        }
        return sum;
    }

    static void convert(int[] ints, float[] floats, double[] doubles) {
        for (int i = 0; i < ints.length; i++) {
            floats[i] = ints[i] / 8 * 0.1f;
            doubles[i] = floats[i] + (double) ints[i] / (i - 7);
        }
    }

    static void clamp(int[] from, int[] to, int shift) {
        for (int i = 4; i < from.length; i++) to[i - shift] = from[i] > 0 ? from[i] >> 1 : i;
    }

    static void weigh(double[] from, double[] to) {
        for (int row = 0; row < to.length; row++) {
            double sum = 0;
            for (int k = 0; k < from.length; k++) sum += from[k] / ((row - k) * (row + 3) / 4 + 0.5);
            to[row] = sum;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        long checksum = 0;
        for (int round = 1; round <= 1500; round++) {
            int length = round % 5 == 0 ? random.nextInt(20) : 100 + random.nextInt(40);
            byte[] bytes = new byte[length];
            random.nextBytes(bytes);
            char[] chars = new char[length];
            short[] shorts = new short[length];
            int[] ints = random.ints(length).toArray();
            for (int i = 0; i < length; i++) chars[i] = (char) (shorts[i] = (short) (ints[i] >> 9));
            double[] doubles = new double[length], weighed = new double[length / 4];
            float[] floats = new float[length];
            checksum = checksum * 31 + narrowSums(bytes, chars, shorts);
            checksum += wideSum(ints, random.longs(length).toArray(), round);
            convert(ints, floats, doubles);
            weigh(random.doubles(length).toArray(), weighed);
            int[] clamped = round % 2 == 0 ? ints : new int[length];
            clamp(ints, clamped, round % 5);
            checksum += Arrays.hashCode(floats) + 3L * Arrays.hashCode(doubles) + 5L * Arrays.hashCode(clamped);
            checksum += 7L * Arrays.hashCode(weighed);
            if (round % 300 == 0) System.out.println(checksum);
        }
    }
}
