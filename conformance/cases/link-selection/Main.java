// Which method a call selects when class files disagree in ways that javac would refuse.
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ;
    /** A declaration's flags, or none at all. */
    static final int ABSENT = -1;
    static final int[] IN_CLASS = {ABSENT, ACC_PUBLIC, ACC_PROTECTED, 0, ACC_PRIVATE, Gen.PS, ACC_PUBLIC | ACC_ABSTRACT};
    static final int[] IN_INTERFACE = {ABSENT, ACC_PUBLIC, ACC_PRIVATE, Gen.PS, ACC_PUBLIC | ACC_ABSTRACT};

    static Gen declare(Gen type, int access) {
        if (access == ABSENT) return type;
        return (access & ACC_ABSTRACT) != 0 ? type.method(access, "m", Gen.TEXT, null) : type.named(access, "m");
    }

    /** Adds a static method that makes a receiver and calls `owner.m` on it. */
    static Gen call(Gen caller, String name, String receiver, int opcode, String owner, boolean onInterface) {
        return caller.method(Gen.PS, name, Gen.TEXT, m -> {
            Gen.make(m, receiver);
            m.visitMethodInsn(opcode, owner, "m", Gen.TEXT, onInterface);
            m.visitInsn(ARETURN);
        });
    }

    static String outcome(Space space, String type, String method) {
        try {
            return (String) space.call(type, method);
        } catch (Throwable thrown) {
            return (thrown.getCause() == null ? thrown : thrown.getCause()).getClass().getSimpleName().replaceAll("[a-z]", "");
        }
    }

    /** p.A, then q.B, then p.C. */
    static void classes(int a, int b, int c) {
        Gen top = declare(Gen.cls("p/A", OBJ), a), middle = declare(Gen.cls("q/B", "p/A"), b), bottom = declare(Gen.cls("p/C", "q/B"), c);
        call(top, "virtual", "p/C", INVOKEVIRTUAL, "p/A", false);
        call(middle, "virtual", "p/C", INVOKEVIRTUAL, "q/B", false);
        call(bottom, "special", "p/C", INVOKESPECIAL, "p/A", false);
        Space space = new Space(top, middle, bottom);
        System.out.println("classes " + a + " " + b + " " + c + ": " + outcome(space, "p.A", "virtual") + " "
            + outcome(space, "q.B", "virtual") + " " + outcome(space, "p.C", "special"));
    }

    /** C extends B, and implements I and J. J may extend I. */
    static void interfaces(int i, int j, int b, boolean related) {
        Gen type = Gen.cls("C", "B", "I", "J");
        call(type, "throughI", "C", INVOKEINTERFACE, "I", true);
        call(type, "throughJ", "C", INVOKEINTERFACE, "J", true);
        call(type, "virtual", "C", INVOKEVIRTUAL, "C", false);
        call(type, "special", "C", INVOKESPECIAL, "J", true);
        Space space = new Space(type, declare(Gen.cls("B", OBJ), b), declare(Gen.itf("I"), i),
            declare(related ? Gen.itf("J", "I") : Gen.itf("J"), j));
        StringBuilder line = new StringBuilder("interfaces " + i + " " + j + " " + b + " " + related + ":");
        for (String method : new String[] {"throughI", "throughJ", "virtual", "special"}) line.append(' ').append(outcome(space, "C", method));
        System.out.println(line);
    }

    public static void main(String[] args) {
        for (int a : IN_CLASS) for (int b : IN_CLASS) for (int c : IN_CLASS) classes(a, b, c);
        for (int i : IN_INTERFACE) for (int j : IN_INTERFACE) for (int b : IN_CLASS) {
            interfaces(i, j, b, false);
            interfaces(i, j, b, true);
        }
    }
}
