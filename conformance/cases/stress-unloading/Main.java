import java.io.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.lang.reflect.Array;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** A class stays loaded, with its statics, for as long as anything can use it, and no longer. */
public class Main {
    public static class Plugin implements IntUnaryOperator, Callable<Object> {
        static final int[] TABLE = {3, 5, 7};
        public static String note = new String("kept");
        public int applyAsInt(int x) { return TABLE[x % 3] + x; }
        public Object call() { return new Exception(note); }
        @Override public String toString() { return note; }
        public static String note() { return note; }
        public static String collectWithin(Supplier<String> collect) { return collect.get() + " " + note; }
        public static Supplier<String> lambda() { return () -> note; }
    }

    public static class Dying implements Runnable {
        static final String NOTE = new String("finalized");
        public void run() {}
        @SuppressWarnings({"deprecation", "removal"})
        @Override protected void finalize() { FINALIZED.add(NOTE); }
    }

    public static class Hidden implements IntUnaryOperator {
        public int applyAsInt(int x) { return x + 1; }
    }

    /** Defines one class anew. It gets that one from `source` instead if there is one, and then forgets the source. */
    static class Fresh extends ClassLoader {
        ClassLoader source;
        final String own;

        Fresh(String own) { this.own = own; }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals(own)) return super.loadClass(name, resolve);
            if (source != null) {
                ClassLoader once = source;
                source = null;
                return once.loadClass(name);
            }
            Class<?> loaded = findLoadedClass(name);
            byte[] bytes = bytesOf(name);
            return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
        }
    }

    interface Hold { Object on(Class<?> plugin) throws Throwable; }
    interface Use { Object of(Object held) throws Throwable; }

    static final String PLUGIN = "Main$Plugin";
    public static final BlockingQueue<String> FINALIZED = new LinkedBlockingQueue<>();
    static Object held;
    static WeakReference<Object> watched;

    static byte[] bytesOf(String name) {
        try (InputStream in = Main.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Class<?> fresh(String name) throws Exception {
        Class<?> loaded = Class.forName(name, true, new Fresh(name));
        watched = new WeakReference<>(loaded.getClassLoader());
        return loaded;
    }

    static Object make(Class<?> type) throws Exception { return type.getConstructor().newInstance(); }

    static String stays() {
        System.gc();
        return watched.get() == null ? "lost" : "stays";
    }

    /** A compilation may hold a class for a while. */
    static String goes() throws InterruptedException {
        for (int attempt = 0; attempt < 600 && watched.get() != null; attempt++) {
            System.gc();
            Thread.sleep(Math.min(attempt, 100));
        }
        return watched.get() == null ? "goes" : "leaks";
    }

    static void hold(Hold hold) throws Throwable { held = hold.on(fresh(PLUGIN)); }
    static String use(Use use) throws Throwable { return stays() + " " + use.of(held); }

    static void check(String label, Hold hold, Use use) throws Throwable {
        hold(hold);
        String used = use(use);
        held = null;
        System.out.println(label + ": " + used + " " + goes());
    }

    static long sum(IntUnaryOperator operator) {
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    static long heat(Object operator) {
        long sum = 0;
        for (int i = 0; i < 500; i++) sum += sum((IntUnaryOperator) operator);
        return sum;
    }

    static Object hidden(ClassOption... options) throws Exception {
        Class<?> type = MethodHandles.lookup().defineHiddenClass(bytesOf("Main$Hidden"), true, options).lookupClass();
        watched = new WeakReference<>(type);
        return make(type);
    }

    static void abandon() throws Exception { make(fresh("Main$Dying")); }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        check("instance", Main::make, Object::toString);
        check("class", type -> type, type -> make((Class<?>) type));
        check("array", type -> Array.newInstance(type, 0, 0), array -> array.getClass().getName());
        check("large array", type -> Array.newInstance(type, 300_000), array -> make(array.getClass().componentType()));
        check("trace", type -> ((Callable<?>) make(type)).call(), e -> ((Exception) e).getStackTrace()[0].getMethodName());
        check("lambda", type -> type.getMethod("lambda").invoke(null), lambda -> ((Supplier<?>) lambda).get());
        check("handle", type -> lookup.findStatic(type, "note", MethodType.methodType(String.class)), handle -> {
            int length = 0;
            for (int i = 0; i < 300; i++) length += ((String) ((MethodHandle) handle).invokeExact()).length();
            return length;
        });
        check("initiating loader", type -> {
            Fresh other = new Fresh(PLUGIN);
            other.source = type.getClassLoader();
            Class.forName(PLUGIN, false, other);
            return other;
        }, other -> make(Class.forName(PLUGIN, false, (ClassLoader) other)));
        for (int round = 0; round < 3; round++) check("inlined", Main::make, Main::heat);

        hold(type -> type.getMethod("collectWithin", Supplier.class).invoke(null, (Supplier<String>) Main::stays));
        System.out.println("frame: " + held + " " + goes());

        abandon();
        System.out.println("finalizer: " + goes() + " " + FINALIZED.take());

        held = hidden();
        String used = use(Main::heat);
        held = null;
        System.out.println("hidden: " + used + " " + goes());
        hidden(ClassOption.STRONG);
        System.out.println("strongly hidden: " + stays());

        hold(type -> lookup.findStaticVarHandle(type, "note", String.class));
        System.out.println("variable handle: " + use(handle -> (String) ((VarHandle) handle).get()));
        System.out.println("counted: " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= 12));
    }
}
