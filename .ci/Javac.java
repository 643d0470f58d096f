import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.spi.ToolProvider;

/** Runs javac once for each line of input, whose arguments are between tabs. One VM for all saves most of the time. */
public class Javac {
    public static void main(String[] args) throws IOException {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in))) {
            long failures = input.lines().filter(line -> javac.run(System.out, System.err, line.split("\t")) != 0).count();
            System.exit(failures == 0 ? 0 : 1);
        }
    }
}
