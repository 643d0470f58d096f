// Stresses encoding and decoding ASCII, accented and wide text; size is the number of rounds.
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

public class Charsets {
    private static final String[] TEXTS = {
        "plain words and nothing else. ".repeat(40), "d\u00e9j\u00e0 vu, na\u00efve caf\u00e9. ".repeat(40),
        "\u65e5\u672c\u8a9e and \u0440\u0443\u0441. ".repeat(40), "short",
    };
    private static final Charset[] CHARSETS = {StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_16LE};

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Charset charset = CHARSETS[n % CHARSETS.length];
            byte[] bytes = TEXTS[n % TEXTS.length].getBytes(charset);
            char[] characters = new String(bytes, charset).toCharArray();
            checksum += bytes.length + String.valueOf(characters).indexOf('.') + characters[n % characters.length];
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
