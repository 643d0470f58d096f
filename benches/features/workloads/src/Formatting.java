// Stresses formatting and parsing numbers and dates; size is the number of lines.
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

public class Formatting {
    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            checksum += String.format(Locale.ROOT, "%6d %-8s %8.3f %x", n, "name", n / 8.0, n * 31L).hashCode();
            checksum += (long) Double.parseDouble(Double.toString(n * 0.125));
            checksum += LocalDate.ofEpochDay(n).format(DateTimeFormatter.ISO_DATE).hashCode();
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
