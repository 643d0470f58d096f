// Times a workload: "Harness NAME SIZE ITERATIONS" prints "<nanoseconds> <checksum>" for each call of NAME.run(SIZE).
// With MILLISECONDS, it goes on after ITERATIONS calls until that much time has passed.
import java.lang.reflect.Method;

public class Harness {
    public static void main(String[] a) throws ReflectiveOperationException {
        if (a.length != 3 && a.length != 4) {
            System.err.println("usage: Harness NAME SIZE ITERATIONS [MILLISECONDS]");
            System.exit(2);
        }
        Method run = Class.forName(a[0]).getMethod("run", int.class);
        Object[] arguments = {Integer.parseInt(a[1])};
        int iterations = Integer.parseInt(a[2]);
        long end = System.nanoTime() + (a.length == 4 ? Long.parseLong(a[3]) * 1_000_000 : 0);
        for (int i = 0; i < iterations || System.nanoTime() - end < 0; i++) {
            long start = System.nanoTime();
            long checksum = (Long) run.invoke(null, arguments);
            long elapsed = System.nanoTime() - start;
            // A StringBuilder rather than "+", so that reporting does not load and compile the method handle machinery.
            System.out.println(new StringBuilder().append(elapsed).append(' ').append(checksum).toString());
        }
    }
}
