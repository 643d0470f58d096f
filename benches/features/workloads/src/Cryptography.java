// Stresses message digests, and AES in two modes; size is the number of blocks.
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Cryptography {
    private static final String[] DIGESTS = {"MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"};

    public static long run(int size) throws GeneralSecurityException {
        byte[] data = new byte[4096];
        Cipher[] ciphers = {Cipher.getInstance("AES/CTR/NoPadding"), Cipher.getInstance("AES/GCM/NoPadding")};
        for (int n = 0; n < size; n++) {
            byte[] digest = MessageDigest.getInstance(DIGESTS[n % DIGESTS.length]).digest(data);
            AlgorithmParameterSpec start = n % 2 == 0 ? new IvParameterSpec(digest, 0, 16) : new GCMParameterSpec(128, digest, 0, 12);
            ciphers[n % 2].init(Cipher.ENCRYPT_MODE, new SecretKeySpec(digest, 0, 16, "AES"), start);
            data = Arrays.copyOf(ciphers[n % 2].doFinal(data), data.length);
        }
        return Arrays.hashCode(data);
    }

    public static void main(String[] a) throws GeneralSecurityException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
