// Compiled digests and ciphers give the library's own results, however the input is cut up and wherever it lies.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Main {
    static final Random RANDOM = new Random(11);
    static final String[] DIGESTS = {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512/256", "SHA3-256"};
    static final String[] MODES = {"AES/ECB/PKCS5Padding", "AES/CBC/PKCS5Padding", "AES/CTR/NoPadding", "AES/GCM/NoPadding", "DES/CBC/PKCS5Padding"};

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static int digest(MessageDigest digest) {
        byte[] data = bytes(RANDOM.nextInt(RANDOM.nextInt(8) == 0 ? 1300 : 200));
        int cut = RANDOM.nextInt(data.length + 1);
        digest.update(data, 0, cut);
        digest.update(data, cut, data.length - cut);
        return Arrays.hashCode(digest.digest());
    }

    /** In place, or in three pieces to another array. */
    static byte[] transform(Cipher cipher, byte[] input) throws GeneralSecurityException {
        int from = RANDOM.nextInt(40), to = RANDOM.nextInt(40), written = 0;
        byte[] source = new byte[input.length + 80], target = new byte[input.length + 80];
        System.arraycopy(input, 0, source, from, input.length);
        if (RANDOM.nextInt(4) == 0) {
            return Arrays.copyOfRange(source, from, from + cipher.doFinal(source, from, input.length, source, from));
        }
        int first = RANDOM.nextInt(input.length + 1), second = RANDOM.nextInt(input.length - first + 1);
        written += cipher.update(source, from, first, target, to);
        written += cipher.update(source, from + first, second, target, to + written);
        written += cipher.doFinal(source, from + first + second, input.length - first - second, target, to + written);
        return Arrays.copyOfRange(target, to, to + written);
    }

    static int cipher(Cipher cipher, String mode) throws GeneralSecurityException {
        boolean isAes = mode.startsWith("AES");
        SecretKeySpec key = new SecretKeySpec(bytes(isAes ? 16 + 8 * RANDOM.nextInt(3) : 8), mode.substring(0, 3));
        byte[] start = bytes(isAes ? 16 : 8), plain = bytes(RANDOM.nextInt(200));
        // The counter is about to carry, some way or all the way.
        Arrays.fill(start, RANDOM.nextInt(start.length), start.length, (byte) -1);
        AlgorithmParameterSpec parameters =
                mode.contains("ECB") ? null : mode.contains("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] secret = transform(cipher, plain);
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        if (!Arrays.equals(transform(cipher, secret), plain)) throw new AssertionError(mode);
        return Arrays.hashCode(secret);
    }

    /** Bulk transfers in the other byte order. */
    static int swap() {
        ByteBuffer buffer = ByteBuffer.wrap(bytes(8 * RANDOM.nextInt(40))).order(ByteOrder.BIG_ENDIAN);
        short[] shorts = new short[buffer.limit() / 2];
        int[] ints = new int[buffer.limit() / 4];
        long[] longs = new long[buffer.limit() / 8];
        buffer.asShortBuffer().get(shorts);
        buffer.asIntBuffer().get(ints);
        buffer.asLongBuffer().get(longs);
        return Arrays.deepHashCode(new Object[] {shorts, ints, longs});
    }

    public static void main(String[] args) throws GeneralSecurityException {
        for (String name : DIGESTS) {
            MessageDigest digest = MessageDigest.getInstance(name);
            long sum = 0;
            for (int round = 0; round < 1000; round++) sum = sum * 31 + digest(digest) + swap();
            System.out.println(name + " " + sum);
        }
        for (String mode : MODES) {
            Cipher cipher = Cipher.getInstance(mode);
            long sum = 0;
            for (int round = 0; round < 1000; round++) sum = sum * 31 + cipher(cipher, mode);
            System.out.println(mode + " " + sum);
        }
    }
}
