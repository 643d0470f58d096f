// Calls a program again and again in one process, and keeps what it prints and how long it takes.
//
// Usage: CortadoBench measure FOLDER MILLISECONDS LEAST_CALLS TARGET...   writes "report" and "output-CALL" in FOLDER
//        CortadoBench replay CALL TARGET...                               prints the output of that call alone
// where TARGET is: class|jar NAME METHOD ARGUMENT...
//
// It has no lambdas and joins no strings with "+", whose machinery would warm the VM up on the program's behalf.
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

public final class CortadoBench extends Thread {
    /** Calls are timed in batches of at least this many nanoseconds. */
    static final long SHORTEST_SAMPLE = 1_000_000;
    /** How many different outputs are kept, besides the last. */
    static final int KEPT_OUTPUTS = 4;
    static final int LONGEST_OUTPUT = 32 << 20;

    final PrintStream stdout = System.out, stderr = System.err;
    final Capture capture = new Capture();
    final TreeMap<Long, byte[]> outputs = new TreeMap<>();
    /** Null for a replay. */
    String folder;
    Method method;
    Object receiver;
    Object[] arguments;
    /** For each sample: its start, its length and its calls. */
    long[] samples = new long[3 * 256];
    int used;
    long calls;
    /** The start of the sample that is under way, or 0. */
    volatile long started;

    static final class Capture extends ByteArrayOutputStream {
        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            super.write(bytes, offset, Math.max(0, Math.min(length, LONGEST_OUTPUT - count)));
        }
    }

    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        Refusal(String format, Object... values) {
            super(String.format(format, values));
        }
    }

    CortadoBench() {
        super("cortado bench");
    }

    public static void main(String[] words) throws Throwable {
        CortadoBench bench = new CortadoBench();
        boolean measures = words[0].equals("measure");
        bench.folder = measures ? words[1] : null;
        try {
            bench.find(Arrays.copyOfRange(words, measures ? 4 : 2, words.length));
        } catch (Refusal refusal) {
            bench.write("refusal", refusal.getMessage().getBytes(StandardCharsets.UTF_8));
            System.exit(2);
        }
        Runtime.getRuntime().addShutdownHook(bench);
        System.setOut(new PrintStream(bench.capture, false, StandardCharsets.UTF_8) {
            @Override
            public void close() {}
        });
        try {
            if (measures) {
                bench.measure(Long.parseLong(words[2]) * 1_000_000, Long.parseLong(words[3]));
            } else {
                bench.sample(Long.parseLong(words[1]));
            }
        } catch (InvocationTargetException thrown) {
            System.setErr(bench.stderr);
            bench.started = 0;
            throw thrown.getCause();
        }
    }

    void find(String[] target) throws Refusal, ReflectiveOperationException {
        String name = target[0].equals("jar") ? mainClassOf(target[1]) : target[1].replace('/', '.');
        String[] words = Arrays.copyOfRange(target, 3, target.length);
        Class<?> holder;
        try {
            holder = Class.forName(name, false, ClassLoader.getSystemClassLoader());
        } catch (ClassNotFoundException | NoClassDefFoundError missing) {
            throw new Refusal("there is no class %s. Check its name and -cp", name);
        }
        boolean isMain = target[2].equals("main");
        for (Class<?> at = holder; at != null && method == null; at = at.getSuperclass()) {
            for (Method candidate : at.getDeclaredMethods()) {
                if (candidate.getName().equals(target[2]) && (isMain || Modifier.isStatic(candidate.getModifiers()))) {
                    consider(candidate, isMain && candidate.getParameterCount() == 0 ? new String[0] : words);
                }
            }
        }
        if (method == null) {
            throw new Refusal("%s has no static method %s that takes the arguments %s. Its parameters may be int, long, "
                + "double, boolean and String, or one String[]", name, target[2], Arrays.toString(words));
        }
        method.setAccessible(true);
        if (!Modifier.isStatic(method.getModifiers())) {
            Constructor<?> constructor = holder.getDeclaredConstructor();
            constructor.setAccessible(true);
            receiver = constructor.newInstance();
        }
    }

    static String mainClassOf(String path) throws Refusal {
        try (JarFile jar = new JarFile(path)) {
            Manifest manifest = jar.getManifest();
            String name = manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
            if (name == null) {
                throw new Refusal("%s has no Main-Class. Write -cp %1$s and the name of the class", path);
            }
            return name.trim();
        } catch (IOException unreadable) {
            throw new Refusal("cannot read the jar %s (%s). Check its path", path, unreadable);
        }
    }

    /** Takes the method if the words suit it. Among overloads every VM must choose alike, whatever their order. */
    void consider(Method candidate, String[] words) {
        Object[] values = convert(candidate.getParameterTypes(), words);
        if (values != null && (method == null || precedence(candidate).compareTo(precedence(method)) > 0)) {
            method = candidate;
            arguments = values;
        }
    }

    static String precedence(Method method) {
        Class<?>[] types = method.getParameterTypes();
        String rank = types.length == 0 ? "0" : types[0] == String[].class ? "2" : "1";
        return rank.concat(Arrays.toString(types));
    }

    static Object[] convert(Class<?>[] types, String[] words) {
        if (types.length == 1 && types[0] == String[].class) {
            return new Object[] {words};
        } else if (types.length != words.length) {
            return null;
        }
        Object[] values = new Object[types.length];
        for (int i = 0; i < values.length; i++) {
            try {
                if (types[i] == int.class) {
                    values[i] = Integer.valueOf(words[i]);
                } else if (types[i] == long.class) {
                    values[i] = Long.valueOf(words[i]);
                } else if (types[i] == double.class) {
                    values[i] = Double.valueOf(words[i]);
                } else if (types[i] == boolean.class && (words[i].equals("true") || words[i].equals("false"))) {
                    values[i] = Boolean.valueOf(words[i]);
                } else if (types[i] == String.class) {
                    values[i] = words[i];
                } else {
                    return null;
                }
            } catch (NumberFormatException unsuitable) {
                return null;
            }
        }
        return values;
    }

    void measure(long nanoseconds, long leastCalls) throws ReflectiveOperationException, InterruptedException {
        long end = System.nanoTime() + nanoseconds;
        for (long batch = 1; calls < leastCalls || System.nanoTime() - end < 0; ) {
            if (sample(batch) < SHORTEST_SAMPLE) {
                batch *= 2;
            }
            if (used == 3) {
                System.setErr(new PrintStream(OutputStream.nullOutputStream()));
            }
        }
    }

    long sample(long batch) throws ReflectiveOperationException, InterruptedException {
        Object result = null;
        boolean isProgram = method.getName().equals("main");
        started = System.nanoTime();
        for (long call = 0; call < batch; call++) {
            capture.reset();
            result = method.invoke(receiver, arguments);
            if (isProgram) {
                awaitOtherThreads();
            }
        }
        return endSample(batch, result);
    }

    /** A program is over when its last thread is. */
    static void awaitOtherThreads() throws InterruptedException {
        if (Thread.activeCount() == 1) {
            return;
        }
        Thread[] threads = new Thread[Thread.activeCount() + 16];
        for (int i = Thread.enumerate(threads) - 1; i >= 0; i--) {
            if (threads[i] != Thread.currentThread() && !threads[i].isDaemon()) {
                threads[i].join();
                i = Thread.enumerate(threads);
            }
        }
    }

    long endSample(long batch, Object result) {
        long elapsed = System.nanoTime() - started;
        if (used == samples.length) {
            samples = Arrays.copyOf(samples, 2 * used);
        }
        samples[used++] = started;
        samples[used++] = elapsed;
        samples[used++] = batch;
        started = 0;
        calls += batch;
        if (method.getReturnType() != void.class) {
            String text = Arrays.deepToString(new Object[] {result});
            capture.writeBytes(text.substring(1, text.length() - 1).concat("\n").getBytes(StandardCharsets.UTF_8));
        }
        byte[] output = capture.toByteArray();
        if (outputs.isEmpty() || !Arrays.equals(output, outputs.lastEntry().getValue())) {
            if (outputs.size() > KEPT_OUTPUTS) {
                outputs.pollLastEntry();
            }
            outputs.put(calls, output);
        }
        return elapsed;
    }

    /** Reports, as a shutdown hook, since the program may call System.exit. */
    @Override
    public void run() {
        StringBuilder report = new StringBuilder();
        if (started != 0) {
            report.append("exited\n");
            if (used == 0) {
                endSample(1, null);
            }
        }
        if (folder == null) {
            stdout.writeBytes(outputs.isEmpty() ? new byte[0] : outputs.lastEntry().getValue());
            stdout.flush();
            return;
        }
        report.append("memory ").append(peakKilobytes()).append('\n');
        for (int i = 0; i < used; i += 3) {
            report.append("sample ").append(samples[i]).append(' ').append(samples[i + 1]).append(' ');
            report.append(samples[i + 2]).append('\n');
        }
        for (Map.Entry<Long, byte[]> output : outputs.entrySet()) {
            report.append("output ").append(output.getKey()).append('\n');
            write("output-".concat(output.getKey().toString()), output.getValue());
        }
        if (Boolean.getBoolean("cortado.bench.beans")) {
            reportBeans(report);
        }
        write("report", report.toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Read before the management classes are loaded, which would add to it. */
    static String peakKilobytes() {
        try (InputStream in = new FileInputStream("/proc/self/status")) {
            String status = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            int start = status.indexOf("VmHWM:");
            return start < 0 ? "" : status.substring(start + "VmHWM:".length(), status.indexOf("kB", start)).trim();
        } catch (IOException unavailable) {
            return "";
        }
    }

    static void reportBeans(StringBuilder report) {
        var compiler = ManagementFactory.getCompilationMXBean();
        long compiling = compiler == null ? 0 : compiler.getTotalCompilationTime(), collecting = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            collecting += Math.max(0, collector.getCollectionTime());
        }
        report.append("compiling ").append(compiling).append("\ncollecting ").append(collecting).append('\n');
    }

    void write(String name, byte[] bytes) {
        try (OutputStream out = new FileOutputStream(folder.concat("/").concat(name))) {
            out.write(bytes);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
