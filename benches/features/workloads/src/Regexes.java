// Stresses finding, splitting and replacing by regular expressions; size is the number of lines.
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public class Regexes {
    private static final Pattern ADDRESS = Pattern.compile("([a-z]+[0-9]*)@(\\w+(?:\\.\\w+)+)");
    private static final Pattern GAPS = Pattern.compile("[\\s,;]+");

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            String line = "Write to user" + n + "@mail.example.org, or  else to desk@example.org; ref " + n * 17;
            for (Matcher found = ADDRESS.matcher(line); found.find(); ) {
                checksum += found.group(1).length() * found.start(2);
            }
            checksum += GAPS.split(line).length + GAPS.matcher(line).replaceAll("_").length();
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
