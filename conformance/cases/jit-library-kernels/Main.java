// Library methods that compiled code replaces give the library's own results, at every length and at the edges.
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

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
        String wide = a + '\u0101' + b;
        sum += 17L * wide.indexOf('b', from) + 19L * wide.indexOf("ab", from) + 23L * wide.indexOf(b, from) + wide.indexOf(-from);
        sum += 7L * Arrays.hashCode(a.getBytes(StandardCharsets.UTF_8));
        return sum + 13L * a.hashCode() + 11L * Arrays.mismatch(a.toCharArray(), b.toCharArray());
    }

    static final Charset[] CHARSETS = {StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII};

    /** An encoder must leave the rest of its buffer as it was. */
    static long codings(int round) {
        String text = text();
        Charset charset = CHARSETS[round % CHARSETS.length];
        ByteBuffer bytes = ByteBuffer.allocate(RANDOM.nextInt(90));
        long sum = charset.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), bytes, true).toString().hashCode();
        sum += 3L * Arrays.hashCode(bytes.array()) + 5L * new String(text.getBytes(charset), charset).hashCode();
        String joined = new StringBuilder(text()).append(text).append('\u0101').substring(round % 2, 1 + text.length());
        return sum + 7L * joined.hashCode() + (joined.equals(new String(joined.toCharArray())) ? 1 : 0);
    }

    static byte[] bytes() {
        byte[] bytes = new byte[RANDOM.nextInt(RANDOM.nextInt(8) == 0 ? 1000 : 40)];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static final Base64.Encoder[] ENCODERS = {Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()};
    static final Base64.Decoder[] DECODERS = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};

    static long base64(int round) {
        byte[] text = ENCODERS[round % 3].encode(bytes());
        long sum = Arrays.hashCode(text);
        if (round % 5 == 0 && text.length > 0) {
            text[RANDOM.nextInt(text.length)] = (byte) "=*-+\u00ff".charAt(RANDOM.nextInt(5));
        }
        byte[] decoded = round % 7 == 0 ? text : new byte[text.length];
        try {
            return sum + DECODERS[round % 3].decode(text, decoded) + 3L * Arrays.hashCode(decoded);
        } catch (IllegalArgumentException e) {
            return sum + e.getMessage().hashCode();
        }
    }

    static final Checksum[] CHECKSUMS = {new CRC32(), new CRC32C(), new Adler32()};
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(1000);

    static long checksums(int round) {
        Checksum sum = CHECKSUMS[round % 3];
        byte[] bytes = bytes();
        int start = RANDOM.nextInt(bytes.length + 1);
        sum.update(round);
        sum.update(bytes, start, bytes.length - start);
        sum.update(DIRECT.clear().put(bytes).flip().position(start));
        return sum.getValue();
    }

    static final double[] ODD = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, -1.5, -2.5};

    static long sorts(int round) {
        int length = RANDOM.nextInt(round % 5000 == 0 ? 100_000 : 12), start = RANDOM.nextInt(length / 2 + 1);
        int[] ints = RANDOM.ints(length).toArray();
        long[] longs = RANDOM.longs(length).toArray();
        double[] doubles = new double[length];
        Arrays.setAll(doubles, i -> ints[i] % 3 == 0 ? longs[i] : ODD[Math.floorMod(ints[i], ODD.length)]);
        Arrays.sort(ints, start, length);
        Arrays.sort(longs, 0, length - start);
        Arrays.sort(doubles);
        return Arrays.hashCode(ints) + 3L * Arrays.hashCode(longs) + 5L * Arrays.hashCode(doubles);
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
        long numbers = 0, texts = 0, fills = 0, codings = 0, base64 = 0, checksums = 0, sorts = 0;
        for (int round = 1; round <= 20_000; round++) {
            numbers = numbers * 31 + numbers();
            texts = texts * 31 + texts();
            fills = fills * 31 + fills(round);
            codings = codings * 31 + codings(round);
            base64 = base64 * 31 + base64(round);
            checksums = checksums * 31 + checksums(round);
            sorts = sorts * 31 + sorts(round);
            if (round % 4000 == 0) {
                System.out.println(numbers + " " + texts + " " + fills + " " + codings + " " + base64 + " " + checksums + " " + sorts);
            }
        }
    }
}
