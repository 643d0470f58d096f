// Array copies, hashes, digests and checksums give the library's own results and exceptions when they are compiled.
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32;

public class Main {
    static final Random RANDOM = new Random(11);

    /** Edges are rare, so that the code is compiled before it meets one. */
    static int position(int round) {
        return round > 6000 && RANDOM.nextInt(20) == 0 ? new int[] {-1, 12, 13, Integer.MAX_VALUE}[RANDOM.nextInt(4)]
                : RANDOM.nextInt(6);
    }

    static long copies(int round) {
        int[] ints = new int[12];
        long[] longs = new long[12];
        Object[] objects = round > 7000 && round % 7 == 0 ? new String[12] : new Object[12];
        Integer[] boxes = new Integer[12];
        for (int i = 0; i < 12; i++) longs[i] = ints[i] = boxes[i] = round + i;
        long sum = 0;
        try {
            System.arraycopy(ints, position(round), ints, position(round), 3);
            System.arraycopy(longs, position(round), round % 1501 == 1500 ? null : longs, 2, position(round));
            System.arraycopy(boxes, position(round), boxes, position(round), position(round));
            System.arraycopy(boxes, 1, objects, position(round), 2);
        } catch (RuntimeException e) {
            sum = e.getClass().getName().hashCode() + 3L * String.valueOf(e.getMessage()).hashCode();
        }
        return sum + Arrays.hashCode(ints) + 5L * Arrays.hashCode(longs) + 7L * Arrays.hashCode(objects);
    }

    static long hashes(MessageDigest[] digests) {
        byte[] bytes = new byte[RANDOM.nextInt(200)];
        RANDOM.nextBytes(bytes);
        String text = new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1);
        long sum = Arrays.hashCode(bytes) + 3L * text.hashCode() + 5L * Arrays.hashCode(text.toCharArray());
        int from = RANDOM.nextInt(bytes.length + 1);
        CRC32 checksum = new CRC32();
        checksum.update(from);
        checksum.update(bytes, from, bytes.length - from);
        MessageDigest digest = digests[RANDOM.nextInt(digests.length)];
        digest.update(bytes, from, bytes.length - from);
        return sum + checksum.getValue() + Arrays.hashCode(digest.digest());
    }

    static long idioms(int x, long y, double z) {
        long sum = (x << 7 | x >>> 25) + (y >>> 13 | y << 51) + (x << 3 | x >>> 28) + x / 2 + y / 2;
        sum += (x % 8 == 0 ? 1 : 0) + (y % 4 != 0 ? 2 : 0) + (x % 2 == 1 ? 4 : 0) + (z < 0.5 ? 0 : 1);
        sum += Integer.compare(x >> 30, (int) y >> 30) + (Long.compare(y >> 62, x >> 30) <= 0 ? 8 : 0);
        sum += Integer.compare(x, 0) > 0 ? 16 : 0;
        return sum + Double.doubleToLongBits(Math.pow(z, 2)) + Double.doubleToLongBits(z % 0.3)
                + Float.floatToIntBits((float) z % 0.3f);
    }

    public static void main(String[] args) throws Exception {
        String[] names = {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"};
        MessageDigest[] digests = new MessageDigest[names.length];
        for (int i = 0; i < names.length; i++) digests[i] = MessageDigest.getInstance(names[i]);
        long copied = 0, hashed = 0, computed = 0;
        for (int round = 1; round <= 12_000; round++) {
            copied = copied * 31 + copies(round);
            hashed = hashed * 31 + hashes(digests);
            double z = round % 999 == 0 ? Double.NaN : RANDOM.nextGaussian();
            computed = computed * 31 + idioms(RANDOM.nextInt(), RANDOM.nextLong(), z);
            computed += Double.doubleToLongBits(Math.fma(z, z, -1)) + Float.floatToIntBits(Math.fma((float) z, 3f, 1f));
            if (round % 3000 == 0) System.out.println(copied + " " + hashed + " " + computed);
        }
    }
}
