// Package-private overriding when classes of one package name have different loaders, and selection by method handles
// and reflection.
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.Callable;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ;
    static final int ABSENT = -1;
    static final int[] ACCESS = {ABSENT, 0, ACC_PUBLIC, ACC_FINAL, ACC_PRIVATE};
    static final MethodType TEXT = MethodType.methodType(String.class);

    /** A class with `m`, and a static method that calls its own `m` on a given receiver. */
    static Gen level(String name, String sup, int access) {
        Gen type = Gen.cls(name, sup).method(Gen.PS, "call", "(Ljava/lang/Object;)Ljava/lang/String;", m -> {
            m.visitVarInsn(ALOAD, 0);
            m.visitTypeInsn(CHECKCAST, name);
            m.visitMethodInsn(INVOKEVIRTUAL, name, "m", Gen.TEXT, false);
            m.visitInsn(ARETURN);
        });
        return access == ABSENT ? type : type.named(access, "m");
    }

    static String outcome(Callable<Object> step) {
        try {
            return String.valueOf(step.call());
        } catch (Throwable thrown) {
            while (thrown instanceof InvocationTargetException) thrown = thrown.getCause();
            return thrown.getClass().getSimpleName().replaceAll("[a-z]", "");
        }
    }

    /** p.A, p.B and p.C extend each other in turn. Bit n of `split` puts a new loader above level n. */
    static void chain(int split, int... access) {
        String[] names = {"p/A", "p/B", "p/C"};
        Space space = new Space();
        for (int n = 0; n < 3; n++) {
            space.add(level(names[n], n == 0 ? OBJ : names[n - 1], access[n]));
            if ((split >> n & 1) != 0) space = new Space(space);
        }
        Space last = space;
        StringBuilder line = new StringBuilder(split + " " + java.util.Arrays.toString(access));
        for (String name : names) line.append(' ').append(outcome(() -> last.call(name.replace('/', '.'), "call", last.make("p.C"))));
        System.out.println(line);
    }

    static Object invoke(MethodHandle handle, Object receiver) throws InvocationTargetException {
        try {
            return handle.invoke(receiver);
        } catch (Throwable thrown) {
            throw new InvocationTargetException(thrown);
        }
    }

    static Gen declare(Gen type, int access) {
        if (access == ABSENT) return type;
        return (access & ACC_ABSTRACT) != 0 ? type.method(access, "m", Gen.TEXT, null) : type.named(access, "m");
    }

    static void indirectly(int i, int j, int c) throws Exception {
        Space space = new Space(declare(Gen.itf("I"), i), declare(Gen.itf("J"), j), declare(Gen.cls("C", OBJ, "I", "J"), c));
        Object receiver = space.make("C");
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        System.out.println("indirectly " + i + " " + j + " " + c + ": "
            + outcome(() -> invoke(lookup.findVirtual(space.loadClass("I"), "m", TEXT), receiver)) + " "
            + outcome(() -> space.loadClass("I").getMethod("m").invoke(receiver)));
    }

    public static void main(String[] args) throws Exception {
        for (int split = 1; split < 4; split++) for (int a : ACCESS) for (int b : ACCESS) for (int c : ACCESS) chain(split, a, b, c);
        int[] inInterface = {ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT};
        for (int i : inInterface) for (int j : inInterface) {
            for (int c : new int[] {ABSENT, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT}) indirectly(i, j, c);
        }
    }
}
