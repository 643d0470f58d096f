// Stresses bit mixing over bytes, by hand and through the library's digests; size is the number of blocks.
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.CRC32;

public class Digests {
    private static long fnv(byte[] data) {
        long hash = 0xcbf29ce484222325L;
        for (byte b : data) {
            hash = (hash ^ (b & 0xff)) * 0x100000001b3L;
        }
        return hash;
    }

    private static int murmur(byte[] data) {
        int hash = 0;
        for (int i = 0; i + 3 < data.length; i += 4) {
            int word = data[i] & 0xff | (data[i + 1] & 0xff) << 8 | (data[i + 2] & 0xff) << 16 | data[i + 3] << 24;
            word *= 0xcc9e2d51;
            hash ^= (word << 15 | word >>> 17) * 0x1b873593;
            hash = Integer.rotateLeft(hash, 13) * 5 + 0xe6546b64;
        }
        return hash;
    }

    private static long digest(String algorithm, byte[] data) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance(algorithm).digest(data)).getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public static long run(int size) {
        ByteBuffer block = ByteBuffer.allocate(4096);
        long checksum = 1;
        for (int i = 0; i < size; i++) {
            for (block.clear(); block.hasRemaining(); ) {
                block.putLong(checksum * (block.position() + 1));
            }
            byte[] data = block.array();
            CRC32 crc = new CRC32();
            crc.update(data);
            checksum = checksum * 31 + fnv(data) + murmur(data) + crc.getValue() + digest("SHA-256", data);
            checksum = checksum * 31 + digest("MD5", data) + Arrays.hashCode(Base64.getEncoder().encode(data));
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
