// Stresses printing as System.out does, and scanning what was typed; size is the number of lines.
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Scanner;

public class ConsoleStreams {
    public static long run(int size) throws IOException {
        long checksum = 0;
        try (PrintStream out = new PrintStream(new BufferedOutputStream(new FileOutputStream("/dev/null")), true)) {
            Scanner in = new Scanner("12 words 345\n".repeat(size));
            while (in.hasNextInt()) {
                checksum += in.nextInt() + in.next().length() + in.nextInt();
                out.print("total: ");
                out.println(checksum);
            }
        }
        return checksum;
    }

    public static void main(String[] a) throws IOException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
