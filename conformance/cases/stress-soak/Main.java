import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/**
 * 64 threads allocate, lock, throw, load classes and deoptimise. Every epoch does the same work, and so has the same
 * checksum. Given a number of seconds, and perhaps milliseconds to rest between epochs, it goes on for that long and
 * reports its resident size on stderr.
 */
public class Main {
    static final int THREADS = 64, STEPS = 300;

    /** Each copy is compiled on the belief that its argument is never negative. */
    public static class Kernel implements LongUnaryOperator {
        static final long[] SALT = {0x9e3779b97f4a7c15L};

        public long applyAsLong(long x) {
            long[] pair = {x, SALT[0]};
            for (int i = 0; i < 400; i++) pair[0] = pair[0] * 31 + (x < 0 ? Arrays.hashCode(pair) : pair[1]);
            if (x % 50 == 0) throw new IllegalStateException(Long.toString(pair[0]));
            return pair[0];
        }
    }

    static class Fresh extends ClassLoader {
        Class<?> define() { return defineClass(null, KERNEL, 0, KERNEL.length); }
    }

    record Link(long value, Link next) {}

    static final byte[] KERNEL;
    static final long[][] ACCOUNTS = new long[8][1];
    static final Link[] KEPT = new Link[THREADS * 8];

    static {
        try (InputStream in = Main.class.getResourceAsStream("Main$Kernel.class")) {
            KERNEL = in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static long work(int id) throws Exception {
        LongUnaryOperator kernel = (LongUnaryOperator) new Fresh().define().getConstructor().newInstance();
        long sum = id;
        for (int step = 1; step <= STEPS; step++) {
            try {
                sum ^= kernel.applyAsLong(step < STEPS - 10 ? step : -step);
            } catch (IllegalStateException e) {
                sum += Long.parseLong(e.getMessage()) + e.getStackTrace()[0].getMethodName().length();
            }
            int slot = id * 8 + step % 8;
            for (Link link = step > 8 ? KEPT[slot] : null; link != null; link = link.next) sum = sum * 3 + link.value;
            KEPT[slot] = null;
            for (int i = 0; i < 40; i++) KEPT[slot] = new Link(sum + i, KEPT[slot]);
            int[] scratch = new int[step % 100 == 0 ? 100_000 : 200];
            sum += scratch[199]++;
            long[] account = ACCOUNTS[(id + step) % ACCOUNTS.length];
            synchronized (account) {
                long before = account[0];
                if (step % 100 == 0) Thread.yield();
                account[0] = before + sum;
            }
        }
        return sum;
    }

    static long epoch() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        List<Future<Long>> results = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            results.add(pool.submit(() -> work(id)));
        }
        pool.shutdown();
        long sum = 0;
        for (Future<Long> result : results) sum = sum * 31 + result.get();
        for (long[] account : ACCOUNTS) {
            sum = sum * 31 + account[0];
            account[0] = 0;
        }
        return sum;
    }

    static String residentSize() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).findAny().get();
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) * 1_000_000_000 : 0);
        Set<Long> checksums = new TreeSet<>();
        for (int epoch = 0; epoch < 3 || System.nanoTime() < end; epoch++) {
            checksums.add(epoch());
            if (args.length == 0) System.gc();
            else if (epoch % 20 == 0) System.err.println("epoch " + epoch + " " + residentSize());
            if (args.length > 1) Thread.sleep(Long.parseLong(args[1]));
        }
        System.out.println(checksums);
    }
}
