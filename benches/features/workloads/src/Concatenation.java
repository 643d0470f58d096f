// Stresses joining strings and numbers with +, a StringBuilder and String.join; size is the number of lines.
public class Concatenation {
    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            String line = "item " + n + ':' + (n * 7919L) + (n % 16 == 0 ? " \u20ac" : " units") + (n % 2 == 0);
            String marked = new StringBuilder("<").append(line).append('>').append(n % 100).toString();
            checksum += String.join(", ", line, marked).length() + marked.charAt(n % 12);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
