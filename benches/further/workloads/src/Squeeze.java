// Stresses a sliding-window compressor, a Huffman coder and bit packing; size is the number of words in the text.
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.PriorityQueue;
import java.util.Random;

public class Squeeze {
    record Tree(int weight, int symbol, Tree left, Tree right) {}

    private static byte[] findMatches(byte[] text) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int[] latest = new int[1 << 12];
        int[] earlier = new int[text.length];
        Arrays.fill(latest, -1);
        for (int at = 0; at + 3 < text.length; ) {
            int slot = (text[at] << 8 ^ text[at + 1] << 4 ^ text[at + 2]) & latest.length - 1;
            int longest = 0;
            int distance = 0;
            for (int from = latest[slot], tries = 16; from >= 0 && tries > 0; from = earlier[from], tries--) {
                int length = 0;
                while (at + length < text.length && length < 100 && text[from + length] == text[at + length]) {
                    length++;
                }
                if (length > longest) {
                    longest = length;
                    distance = at - from;
                }
            }
            earlier[at] = latest[slot];
            latest[slot] = at;
            if (longest < 4) {
                out.write(text[at++]);
            } else {
                out.write(128 + longest);
                out.write(distance);
                out.write(distance >> 8);
                at += longest;
            }
        }
        return out.toByteArray();
    }

    private static void assign(Tree tree, long code, int length, long[] codes, int[] lengths) {
        if (tree.left() == null) {
            codes[tree.symbol()] = code;
            lengths[tree.symbol()] = length;
        } else {
            assign(tree.left(), code << 1, length + 1, codes, lengths);
            assign(tree.right(), code << 1 | 1, length + 1, codes, lengths);
        }
    }

    private static byte[] huffman(byte[] data) {
        int[] counts = new int[256];
        for (byte b : data) {
            counts[b & 0xff]++;
        }
        PriorityQueue<Tree> trees = new PriorityQueue<>((a, b) -> Integer.compare(a.weight(), b.weight()));
        for (int symbol = 0; symbol < counts.length; symbol++) {
            trees.add(new Tree(counts[symbol] + 1, symbol, null, null));
        }
        while (trees.size() > 1) {
            Tree left = trees.remove();
            Tree right = trees.remove();
            trees.add(new Tree(left.weight() + right.weight(), 0, left, right));
        }
        long[] codes = new long[256];
        int[] lengths = new int[256];
        assign(trees.remove(), 0, 0, codes, lengths);
        byte[] packed = new byte[data.length * 4];
        int bits = 0;
        for (byte b : data) {
            for (int bit = lengths[b & 0xff] - 1; bit >= 0; bit--, bits++) {
                packed[bits / 8] |= (byte) ((codes[b & 0xff] >> bit & 1) << bits % 8);
            }
        }
        return Arrays.copyOf(packed, bits / 8 + 1);
    }

    public static long run(int size) {
        Random random = new Random(5);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < size; i++) {
            text.append(Integer.toString(random.nextInt(1 + random.nextInt(3000)) * 7919, 36)).append(' ');
        }
        return Arrays.hashCode(huffman(findMatches(text.toString().getBytes(StandardCharsets.UTF_8))));
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
