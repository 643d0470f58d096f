// Selection that fails at a call site which has long been succeeding, and then keeps failing.
import java.lang.invoke.*;
import java.util.*;
import java.util.function.Function;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ;

    static Gen caller(String name, int opcode, String owner) {
        return Gen.cls(name, OBJ, "java/util/function/Function").method(ACC_PUBLIC, "apply", "(Ljava/lang/Object;)Ljava/lang/Object;", m -> {
            m.visitVarInsn(ALOAD, 1);
            if (opcode == INVOKEVIRTUAL) m.visitTypeInsn(CHECKCAST, owner);
            m.visitMethodInsn(opcode, owner, "m", Gen.TEXT, opcode == INVOKEINTERFACE);
            m.visitInsn(ARETURN);
        });
    }

    static String outcome(Function<Object, Object> call, Object receiver) {
        try {
            return (String) call.apply(receiver);
        } catch (RuntimeException | LinkageError thrown) {
            return thrown.getClass().getSimpleName();
        }
    }

    static Function<Object, Object> through(MethodHandle handle) {
        return receiver -> {
            try {
                return handle.invoke(receiver);
            } catch (RuntimeException | Error unchecked) {
                throw unchecked;
            } catch (Throwable checked) {
                throw new AssertionError(checked);
            }
        };
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        Space space = new Space(Gen.itf("I").named(ACC_PUBLIC, "m"), Gen.itf("J").named(ACC_PUBLIC, "m"),
            Gen.itf("Again", "I").method(ACC_PUBLIC | ACC_ABSTRACT, "m", Gen.TEXT, null),
            Gen.cls("Good", OBJ, "I"), Gen.cls("Own", "Good").named(ACC_PUBLIC, "m"), Gen.cls("Conflicted", "Good", "J"),
            Gen.cls("Abstracted", "Good", "Again"), Gen.cls("Stranger", OBJ),
            caller("ByInterface", INVOKEINTERFACE, "I"), caller("ByClass", INVOKEVIRTUAL, "Good"));
        Map<String, Function<Object, Object>> calls = new TreeMap<>();
        for (String name : List.of("ByInterface", "ByClass")) calls.put(name, (Function<Object, Object>) space.make(name));
        for (String owner : List.of("I", "Good")) {
            calls.put("handle of " + owner, through(MethodHandles.publicLookup().findVirtual(space.loadClass(owner), "m", MethodType.methodType(String.class))));
        }
        Object good = space.make("Good");
        for (var call : calls.entrySet()) {
            for (String name : List.of("Good", "Conflicted", "Abstracted", "Own", "Stranger")) {
                // JDK 17's interpreter and its compiled code throw different errors for this one.
                if (name.equals("Conflicted") && List.of("ByInterface", "handle of I").contains(call.getKey())) continue;
                Object receiver = space.make(name);
                Map<String, Integer> counts = new TreeMap<>();
                for (int i = 0; i < 30_000; i++) counts.merge(outcome(call.getValue(), i % 1000 == 999 ? receiver : good), 1, Integer::sum);
                System.out.println(call.getKey() + " on " + name + ": " + counts);
            }
        }
    }
}
