// Method types, method handles, dynamic constants and call sites as constant-pool entries.
import java.lang.invoke.*;
import java.util.*;
import java.util.function.Consumer;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJECT = "Ljava/lang/Object;";
    static int bootstraps;
    static MutableCallSite mutable;
    public static int counter;
    public static final Object FIXED = new Object();

    private static void hidden() {}

    /** Does as its name says. A call site gets the result as its constant target. */
    public static Object bootstrap(MethodHandles.Lookup caller, String name, TypeDescriptor type, Object... args) throws Throwable {
        bootstraps++;
        Object value = switch (name) {
            case "types" -> Arrays.stream(args).map(arg -> arg == null ? null : arg.getClass().getSimpleName()).toList();
            case "first" -> args[0];
            case "exception" -> throw new Exception();
            case "error" -> throw new AssertionError();
            case "linkage" -> throw new NoSuchFieldError();
            default -> null;
        };
        if (type instanceof Class || value == null) return value;
        return mutable = new MutableCallSite(MethodHandles.constant(Object.class, value));
    }

    static final Handle BOOTSTRAP = new Handle(H_INVOKESTATIC, "Main", "bootstrap",
        "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/TypeDescriptor;[" + OBJECT + ")" + OBJECT, false);

    static ConstantDynamic dynamic(String name, String type, Object... args) { return new ConstantDynamic(name, type, BOOTSTRAP, args); }

    /** Runs a body twice, and shows how many bootstrap calls that took. */
    static Space twice(String label, String result, Consumer<MethodVisitor> body) {
        Space space = new Space(Gen.cls("A", Gen.OBJ).method(Gen.PS, "run", "()" + result, m -> {
            body.accept(m);
            m.visitInsn(Type.getType(result).getOpcode(IRETURN));
        }));
        bootstraps = 0;
        Attempt.of(label, () -> space.call("A", "run"));
        Attempt.of("  again", () -> space.call("A", "run") + " after " + bootstraps);
        return space;
    }

    static void constant(String label, Object constant) {
        twice(label, constant instanceof ConstantDynamic d ? d.getDescriptor() : OBJECT, m -> m.visitLdcInsn(constant));
    }

    static Space site(String name, String result, Object... args) {
        return twice("site " + name, result, m -> m.visitInvokeDynamicInsn(name, "()" + result, BOOTSTRAP, args));
    }

    static void handle(String label, int kind, String owner, String name, String type, boolean onInterface) {
        constant(label, new Handle(kind, owner, name, type, onInterface));
    }

    public static void main(String[] args) throws Throwable {
        constant("method type", Type.getMethodType("(I[LMain;)V"));
        constant("method type of a missing class", Type.getMethodType("(LAbsent;)V"));
        constant("method type of an inaccessible class", Type.getMethodType("(LGen;)V"));

        handle("getter", H_GETSTATIC, "Main", "counter", "I", false);
        handle("setter of a final field", H_PUTSTATIC, "Main", "FIXED", OBJECT, false);
        handle("static field as instance field", H_GETFIELD, "Main", "counter", "I", false);
        handle("missing field", H_GETSTATIC, "Main", "absent", "I", false);
        handle("missing method", H_INVOKESTATIC, "Main", "absent", "()V", false);
        handle("private method", H_INVOKESTATIC, "Main", "hidden", "()V", false);
        handle("instance method as static", H_INVOKESTATIC, "Main", "hashCode", "()I", false);
        handle("interface as class", H_INVOKEVIRTUAL, "java/util/List", "size", "()I", false);
        handle("class as interface", H_INVOKESTATIC, "java/lang/Thread", "yield", "()V", true);
        handle("Object's method on an interface", H_INVOKEINTERFACE, "java/lang/Runnable", "hashCode", "()I", true);
        handle("default method on a class", H_INVOKEVIRTUAL, "java/util/ArrayList", "stream", "()Ljava/util/stream/Stream;", false);
        handle("array's clone", H_INVOKEVIRTUAL, "[I", "clone", "()" + OBJECT, false);
        handle("constructor", H_NEWINVOKESPECIAL, "Main", "<init>", "()V", false);
        handle("polymorphic method", H_INVOKEVIRTUAL, "java/lang/invoke/MethodHandle", "invokeExact", "(I)J", false);

        Object[] all = {1, 2L, 3f, 4d, "s", Type.getType("[I"), Type.getMethodType("()V"), dynamic("nothing", OBJECT),
            dynamic("first", "J", 5), dynamic("first", "Z", dynamic("first", "I", 1))};
        constant("argument types", dynamic("types", OBJECT, Arrays.copyOf(all, all.length - 1)));
        constant("failing argument", dynamic("types", OBJECT, all));
        constant("widened", dynamic("first", "D", 7));
        constant("null", dynamic("nothing", OBJECT));
        constant("null as int", dynamic("nothing", "I"));
        constant("wrong class", dynamic("first", "LMain;", "text"));
        for (String failure : List.of("exception", "error", "linkage")) {
            constant("constant " + failure, dynamic(failure, OBJECT));
            site(failure, OBJECT);
        }
        site("nothing", OBJECT);
        site("first", "I", "of another type");
        Space space = site("first", OBJECT, "old target");
        mutable.setTarget(MethodHandles.constant(Object.class, "new target"));
        Attempt.of("retargeted", () -> space.call("A", "run"));
        twice("two sites of one entry", OBJECT, m -> {
            for (int i = 0; i < 2; i++) m.visitInvokeDynamicInsn("first", "()" + OBJECT, BOOTSTRAP, "shared");
        });

        VarHandle field = MethodHandles.lookup().findStaticVarHandle(Main.class, "counter", int.class);
        Attempt.of("static field's handle", () -> (int) field.getAndAdd(2) + " " + counter);
    }
}
