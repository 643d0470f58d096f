// Stresses splitting lines, parsing numbers, matching patterns and formatting; size is the number of lines.
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public class Ledger {
    private static final Pattern DATE = Pattern.compile("(\\d{4})-(\\d{1,2})-(\\d{1,2})");
    private static final String[] ACCOUNTS = {"Rent", "Food", " Travel ", "books", "SALARY", "Gifts"};

    private static String line(int n) {
        int mixed = n * 0x2c1b3c6d >>> 8;
        return (2000 + mixed % 20) + "-" + (1 + mixed % 12) + "-" + (1 + mixed % 28) + ","
            + ACCOUNTS[mixed % 7 % 6] + "," + mixed % 5000 + "." + mixed % 100 + ",note " + n;
    }

    public static long run(int size) {
        Map<String, Double> totals = new HashMap<>();
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            String[] fields = line(n).split(",");
            Matcher date = DATE.matcher(fields[0]);
            if (date.matches() && !fields[3].endsWith("7")) {
                String key = fields[1].trim().toLowerCase() + "/" + Integer.parseInt(date.group(1));
                totals.merge(key, Double.parseDouble(fields[2]), Double::sum);
                checksum += fields[3].replace(' ', '_').indexOf("_1");
            }
        }
        for (Map.Entry<String, Double> total : new TreeMap<>(totals).entrySet()) {
            checksum = checksum * 31 + String.format("%s %d", total.getKey(), Math.round(total.getValue())).hashCode();
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
