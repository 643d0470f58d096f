// Erroneous classes, and which uses of a class initialise it (JVMS 5.5).
import java.lang.invoke.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static int note(String name) { System.out.println("  initialising " + name); return 1; }

    static int fail(Throwable thrown) { return Main.<RuntimeException>sneak(thrown); }

    @SuppressWarnings("unchecked")
    static <T extends Throwable> int sneak(Throwable thrown) throws T { throw (T) thrown; }

    static class Unchecked { static int x = fail(new IllegalStateException()); static void run() {} }
    static class Checked { static int x = fail(new java.io.IOException()); }
    static class Fatal { static int x = fail(new AssertionError()); }
    static class Base { static int x = fail(new IllegalStateException()); }
    static class Derived extends Base { static int y = note("Derived"); }
    static class Sibling extends Base { static int y = note("Sibling"); }
    interface Defaulting { int X = fail(new IllegalStateException()); default void m() {} }
    interface Plain { int X = fail(new IllegalStateException()); void m(); }
    static class OfDefaulting implements Defaulting { static int y = note("OfDefaulting"); }
    static class OfPlain implements Plain { static int y = note("OfPlain"); public void m() {} }
    static class Outer { static int x = Inner.x + fail(new IllegalStateException()); static int y; }
    static class Inner { static int x = Outer.y + note("Inner"); }
    static class Parent { static int x = Child.y + fail(new IllegalStateException()); }
    static class Child extends Parent { static int y = note("Child"); }

    static Leaky leaked;
    static class Leaky {
        static int x = 7;
        int own = 3;
        static { leaked = new Leaky(); fail(new IllegalStateException()); }
        int instance() { return own; }
        int readsStatic() { return x; }
        Object allocates() { return new Leaky(); }
    }

    static class Overflowing { static int x = down(); static int down() { return down() + 1; } }

    static class ByHandle { static int x = note("ByHandle"); static int get() { return x; } }
    static class ByGetter { static int x = note("ByGetter"); }
    static class ByConstructor { static int x = note("ByConstructor"); }
    static class ByLookup { static int x = note("ByLookup"); }
    static class ByReference { static int x = note("ByReference"); static Object get() { return x; } }
    static class ByVarHandle { static int x = note("ByVarHandle"); }
    static class BadHandle { static int x = fail(new IllegalStateException()); static int get() { return x; } }
    interface WithPrivate { int X = note("WithPrivate"); private void m() {} }
    interface WithStatic { int X = note("WithStatic"); static void m() {} }
    static class OfBoth implements WithStatic, WithPrivate {}
    interface OfLambda { int X = note("OfLambda"); void run(); default void m() {} }

    static void thrice(String label, Callable<Object> step) {
        for (int i = 0; i < 3; i++) Attempt.of(label, step);
    }

    static void invoke(String label, MethodHandle handle) {
        System.out.println(label + " looked up");
        thrice(label, () -> {
            try {
                return handle.invoke() != null;
            } catch (Throwable thrown) {
                return thrown.getClass();
            }
        });
    }

    static void erroneous() {
        thrice("unchecked", () -> Unchecked.x);
        thrice("call", () -> { Unchecked.run(); return 0; });
        thrice("new", () -> new Unchecked());
        thrice("forName", () -> Class.forName("Main$Unchecked"));
        Attempt.of("without initialising", () -> Class.forName("Main$Unchecked", false, Main.class.getClassLoader()));
        Attempt.of("array", () -> new Unchecked[1].length);
        thrice("checked", () -> Checked.x);
        thrice("error", () -> Fatal.x);
        thrice("failing superclass", () -> Derived.y);
        thrice("its sibling", () -> Sibling.y);
        thrice("failing interface", () -> OfDefaulting.y);
        thrice("interface left alone", () -> OfPlain.y);
        thrice("cycle", () -> Outer.x);
        thrice("its other half", () -> Inner.x);
        thrice("parent that fails late", () -> Parent.x);
        thrice("its finished child", () -> Child.y);
        thrice("leaking", () -> Leaky.x);
        thrice("leaked instance", () -> leaked.instance());
        thrice("leaked instance reads a static", () -> leaked.readsStatic());
        thrice("leaked instance allocates", () -> leaked.allocates());
        thrice("overflowing", () -> Overflowing.x);
        Space space = new Space(Gen.cls("Bad", Gen.OBJ).method(Gen.PS, "run", "()V", m -> Gen.ops(m, ICONST_0, ARETURN)));
        thrice("unverifiable", () -> Class.forName("Bad", true, space));
    }

    public static void main(String[] args) throws Exception {
        erroneous();
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType returnsInt = MethodType.methodType(int.class);
        invoke("static handle", lookup.findStatic(ByHandle.class, "get", returnsInt));
        invoke("getter", lookup.findStaticGetter(ByGetter.class, "x", int.class));
        invoke("constructor", lookup.findConstructor(ByConstructor.class, MethodType.methodType(void.class)));
        invoke("failing handle", lookup.findStatic(BadHandle.class, "get", returnsInt));
        Attempt.of("ensureInitialized", () -> lookup.ensureInitialized(ByLookup.class));
        Supplier<Object> reference = ByReference::get;
        System.out.println("method reference made");
        Attempt.of("method reference", reference::get);
        Attempt.of("described", () -> lookup.findStaticVarHandle(ByVarHandle.class, "x", int.class).describeConstable());
        Attempt.of("private and static interface methods", () -> new OfBoth() != null);
        Attempt.of("lambda", () -> { OfLambda made = () -> {}; return made != null; });
    }
}
