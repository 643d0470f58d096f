// Inflater gives the reference's bytes, counts and errors, for every kind of buffer and for damaged streams.
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class Main {
    static final Random RANDOM = new Random(11);
    static final byte[] DICTIONARY = "abcabdabeabf".getBytes();
    static final byte UNTOUCHED = 77;

    static byte[] text(int length) {
        byte[] text = new byte[length];
        for (int i = 0; i < length; i++) {
            text[i] = i > 9 && RANDOM.nextInt(8) > 0 ? text[i - 7] : (byte) ('a' + RANDOM.nextInt(9));
        }
        return text;
    }

    static byte[] deflate(byte[] text, boolean isRaw, boolean hasDictionary) {
        Deflater deflater = new Deflater(RANDOM.nextInt(10), isRaw);
        if (hasDictionary) {
            deflater.setDictionary(DICTIONARY);
        }
        deflater.setInput(text);
        deflater.finish();
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        for (byte[] piece = new byte[4096]; !deflater.finished(); ) {
            packed.write(piece, 0, deflater.deflate(piece));
        }
        deflater.end();
        packed.writeBytes(new byte[] {1, 2, 3});
        return packed.toByteArray();
    }

    static ByteBuffer buffer(int size) {
        return RANDOM.nextBoolean() ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size);
    }

    static byte[] inflate(Inflater inflater, byte[] packed, int step, int room) throws DataFormatException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        ByteBuffer input = buffer(step).limit(0), output = buffer(room);
        byte[] piece = new byte[room], blank = new byte[room];
        Arrays.fill(blank, UNTOUCHED);
        for (int at = 0; !inflater.finished(); ) {
            int count = inflater.inflate(output.clear().put(blank).clear());
            output.get(0, piece);
            text.write(piece, 0, count);
            if (!Arrays.equals(piece, count, room, blank, count, room)) {
                throw new AssertionError("bytes beyond the count have changed");
            } else if (inflater.needsDictionary()) {
                inflater.setDictionary(buffer(DICTIONARY.length).put(DICTIONARY).flip());
            } else if (count == 0 && !inflater.finished() && inflater.needsInput()) {
                if (at == packed.length) {
                    throw new DataFormatException("ends early");
                }
                int length = Math.min(step, packed.length - at);
                inflater.setInput(input.clear().put(packed, at, length).flip());
                at += length;
            }
        }
        return text.toByteArray();
    }

    public static void main(String[] args) throws DataFormatException {
        for (int length : new int[] {0, 1, 300, 70_000, 400_000}) {
            for (int kind = 0; kind < 3; kind++) {
                byte[] text = text(length), packed = deflate(text, kind == 1, kind == 2);
                Inflater inflater = new Inflater(kind == 1);
                System.out.print(length + " " + inflater.getAdler());
                for (int[] sizes : new int[][] {{97, 61}, {1 << 20, 1 << 20}, {5000, 1 << 17}}) {
                    inflater.reset();
                    boolean isSame = Arrays.equals(text, inflate(inflater, packed, sizes[0], sizes[1]));
                    System.out.print(" " + isSame + " " + (packed.length - inflater.getBytesRead()) + " " + inflater.getAdler());
                }
                System.out.println();
                inflater.end();
            }
        }

        // One call with exactly enough room reads the trailer too, wherever that falls.
        for (int length = (1 << 17) - 70; length <= 1 << 17; length++) {
            byte[] noise = new byte[length];
            RANDOM.nextBytes(noise);
            Inflater inflater = new Inflater();
            inflater.setInput(deflate(noise, false, false));
            System.out.print((inflater.inflate(noise) == length && inflater.finished()) ? '+' : '-');
            inflater.end();
        }
        System.out.println();

        Map<String, Integer> outcomes = new TreeMap<>();
        for (int round = 0; round < 600; round++) {
            byte[] packed = deflate(text(RANDOM.nextInt(2000)), false, round % 9 == 0);
            packed[RANDOM.nextInt(round % 2 == 0 ? 9 : packed.length)] ^= (byte) (1 << RANDOM.nextInt(8));
            Inflater inflater = new Inflater();
            for (int attempt = 0; attempt < 2; attempt++) {
                String outcome;
                try {
                    outcome = inflate(inflater, packed, 4096, 4096).length > 0 ? "inflated" : "nothing";
                } catch (DataFormatException | IllegalArgumentException e) {
                    outcome = e.toString();
                }
                outcomes.merge(attempt + " " + outcome, 1, Integer::sum);
            }
            inflater.end();
        }
        outcomes.forEach((outcome, count) -> System.out.println(outcome + " x" + count));
    }
}
