// Library methods that compiled code replaces give the library's own results, at every length and at the edges.
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;

public class Main {
    static final Random RANDOM = new Random(7);

    /** Long runs of ones and zeros make carries and borrows travel. */
    static BigInteger number() {
        int bits = RANDOM.nextInt(400);
        BigInteger magnitude = switch (RANDOM.nextInt(4)) {
            case 0 -> BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.valueOf(RANDOM.nextInt(3)));
            case 1 -> BigInteger.ONE.shiftLeft(bits / 32 * 32).subtract(BigInteger.ONE);
            default -> new BigInteger(bits, RANDOM);
        };
        return RANDOM.nextBoolean() ? magnitude : magnitude.negate();
    }

    static long numbers() {
        BigInteger a = number(), b = number();
        long sum = a.add(b).hashCode() + 3L * a.subtract(b).hashCode() + 5L * a.multiply(b).hashCode();
        sum += 7L * a.shiftLeft(RANDOM.nextInt(70)).hashCode() + 11L * a.pow(4).hashCode();
        return sum + a.modPow(BigInteger.valueOf(5), b.abs().setBit(0)).hashCode();
    }

    static String text() {
        char[] chars = new char[RANDOM.nextInt(RANDOM.nextBoolean() ? 4 : 70)];
        Arrays.fill(chars, 'a');
        for (int i = RANDOM.nextInt(3); i > 0 && chars.length > 0; i--) {
            chars[RANDOM.nextInt(chars.length)] = "b\u00e9\u0101".charAt(RANDOM.nextInt(3));
        }
        return new String(chars);
    }

    static long texts() {
        String a = text(), b = text();
        int from = RANDOM.nextInt(80) - 5;
        long sum = a.compareTo(b) + (a.equals(b) ? 1000 : 0) + 3L * a.indexOf('\u00e9', from) + 5L * a.indexOf(b, from);
        sum += 7L * Arrays.hashCode(a.getBytes(java.nio.charset.StandardCharsets.UTF_8));
        return sum + 11L * Arrays.mismatch(a.toCharArray(), b.toCharArray());
    }

    static long fills(int round) {
        long[] longs = round % 1000 == 999 ? null : new long[round % 9];
        boolean[] flags = new boolean[round % 5];
        double[] doubles = new double[round % 7];
        try {
            Arrays.fill(flags, round % 2 == 0);
            Arrays.fill(doubles, -round);
            Arrays.fill(longs, ~round);
        } catch (NullPointerException e) {
            return e.getStackTrace()[0].getMethodName().hashCode();
        }
        return Arrays.hashCode(longs) + Arrays.hashCode(flags) + Arrays.hashCode(doubles);
    }

    public static void main(String[] args) {
        long numbers = 0, texts = 0, fills = 0;
        for (int round = 1; round <= 20_000; round++) {
            numbers = numbers * 31 + numbers();
            texts = texts * 31 + texts();
            fills = fills * 31 + fills(round);
            if (round % 4000 == 0) {
                System.out.println(numbers + " " + texts + " " + fills);
            }
        }
    }
}
