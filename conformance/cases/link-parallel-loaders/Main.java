// The locks that the VM takes around a loader, and what it makes of a loader's answers.
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Function;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    /** Answers for the names that start with `T`, without a lock of its own. */
    static class Scripted extends ClassLoader {
        volatile Function<String, Class<?>> script;

        Class<?> define(Gen type) { byte[] bytes = type.bytes(); return defineClass(null, bytes, 0, bytes.length); }

        Class<?> recorded(String name) { return findLoadedClass(name); }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            return name.startsWith("T") ? script.apply(name) : super.loadClass(name);
        }
    }

    static class ParallelBase extends ClassLoader {
        static { registerAsParallelCapable(); }
    }

    static class Parallel extends ParallelBase {
        static { registerAsParallelCapable(); }
        final CyclicBarrier both = new CyclicBarrier(2);

        /** Both threads must be in here at once. */
        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("T")) return super.loadClass(name);
            try {
                if (Thread.holdsLock(this)) throw new IllegalStateException();
                both.await(60, TimeUnit.SECONDS);
            } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
                throw new IllegalStateException(e);
            }
            synchronized (getClassLoadingLock(name)) {
                byte[] bytes = Gen.cls(name, Gen.OBJ).bytes();
                Class<?> known = findLoadedClass(name);
                return known != null ? known : defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    static void race(String one, String other) throws Exception {
        Parallel loader = new Parallel();
        FutureTask<Class<?>> second = new FutureTask<>(() -> Class.forName(other, true, loader));
        new Thread(second).start();
        Attempt.of(one + " beside " + other, () -> Class.forName(one, true, loader) == second.get());
    }

    /** Resolves `T` twice from one entry, and then asks for it by name. */
    static void answer(String label, Function<Scripted, Class<?>> script) {
        Scripted loader = new Scripted();
        int[] calls = {0};
        loader.script = name -> { calls[0]++; return script.apply(loader); };
        Class<?> user = loader.define(Gen.cls("User", Gen.OBJ).method(Gen.PS, "run", "()Ljava/lang/Object;", m -> {
            m.visitLdcInsn(org.objectweb.asm.Type.getObjectType("T"));
            m.visitInsn(ARETURN);
        }));
        for (int i = 0; i < 2; i++) Attempt.of(label, () -> user.getMethod("run").invoke(null));
        Attempt.of("  by name", () -> Class.forName("T", false, loader));
        Attempt.of("  as an array", () -> Class.forName("[LT;", false, loader));
        System.out.println("  asked " + calls[0] + " times, recorded " + loader.recorded("T"));
    }

    @SuppressWarnings("unchecked")
    static <T extends Throwable> Class<?> sneak(Throwable thrown) throws T { throw (T) thrown; }

    public static void main(String[] args) throws Exception {
        race("T1", "T2");
        race("T1", "T1");
        answer("locked", loader -> Thread.holdsLock(loader) ? loader.define(Gen.cls("T", Gen.OBJ)) : null);
        answer("null", loader -> null);
        answer("another name", loader -> String.class);
        answer("a primitive type", loader -> int.class);
        answer("not found", loader -> sneak(new ClassNotFoundException()));
        answer("run-time exception", loader -> sneak(new IllegalStateException()));
        answer("checked exception", loader -> sneak(new java.io.IOException()));
        answer("linkage error", loader -> sneak(new ClassFormatError()));
        answer("other error", loader -> sneak(new AssertionError()));
        answer("defined and then denied", loader -> { loader.define(Gen.cls("T", Gen.OBJ)); return null; });
        answer("defined by another", loader -> new Scripted().define(Gen.cls("T", Gen.OBJ)));
        answer("its own superclass", loader -> loader.define(Gen.cls("T", "T")));

        List<String> asked = new ArrayList<>();
        Scripted loader = new Scripted();
        loader.script = name -> { asked.add(name); return loader.define(name.equals("TS") ? Gen.cls(name, Gen.OBJ) : Gen.itf(name)); };
        loader.define(Gen.cls("A", "TS", "TI", "TJ"));
        System.out.println("supertypes: " + asked);
        for (String name : new String[] {"", "[", "[L;", "[LT", "[V", "[[I", "java/lang/String", "java..lang", "Ljava.lang.String;", "[Ljava/lang/String;", "[".repeat(256) + "I"}) {
            Attempt.of("name " + name.length(), () -> Class.forName(name));
        }
    }
}
