// invokespecial, and calls of private and of Object's methods by the other instructions.
import org.objectweb.asm.ClassWriter;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ;

    /** Adds `run`, which calls a method on a new `receiver`, or on null. */
    static Gen calling(Gen type, String receiver, int opcode, String owner, String name, String descriptor, boolean onInterface) {
        return type.method(Gen.PS, "run", Gen.TEXT, m -> {
            if (receiver == null) m.visitInsn(ACONST_NULL); else Gen.make(m, receiver);
            m.visitMethodInsn(opcode, owner, name, descriptor, onInterface);
            if (!descriptor.equals(Gen.TEXT)) m.visitLdcInsn("returned");
            m.visitInsn(ARETURN);
        });
    }

    static Gen calling(Gen type, String receiver, int opcode, String owner, boolean onInterface) {
        return calling(type, receiver, opcode, owner, "m", Gen.TEXT, onInterface);
    }

    static void run(String label, Gen caller, Gen... others) {
        Space space = new Space(others).add(caller, Gen.cls("Top", OBJ).named(ACC_PUBLIC, "m"), Gen.cls("Middle", "Top").named(ACC_PUBLIC, "m"),
            Gen.itf("I").named(ACC_PUBLIC, "m"), Gen.itf("J", "I"), Gen.itf("K").named(ACC_PUBLIC, "m"), Gen.itf("Both", "I", "K"),
            Gen.itf("Again", "I").method(ACC_PUBLIC | ACC_ABSTRACT, "m", Gen.TEXT, null), Gen.cls("Stranger", OBJ));
        for (int i = 0; i < 2; i++) Attempt.of(label, () -> space.call(caller.name, "run"));
    }

    public static void main(String[] args) {
        for (int version : new int[] {V1_1, V1_7, V17}) for (int flag : new int[] {0, ACC_SUPER}) {
            Gen type = new Gen(ClassWriter.COMPUTE_MAXS, version, ACC_PUBLIC | flag, "A", "Middle").ctor("Middle");
            run("grandparent in " + (version & 0xffff) + " with flag " + flag, calling(type, "A", INVOKESPECIAL, "Top", false));
        }
        run("own class", calling(Gen.cls("A", "Middle"), "B", INVOKESPECIAL, "A", false), Gen.cls("B", "A").named(ACC_PUBLIC, "m"));
        run("unrelated class", calling(Gen.cls("A", OBJ), "A", INVOKESPECIAL, "Top", false));
        run("receiver of the superclass", calling(Gen.cls("A", "Top"), "Top", INVOKESPECIAL, "Top", false));
        run("null receiver", calling(Gen.cls("A", "Top"), null, INVOKESPECIAL, "Top", false));
        run("default through a superclass", calling(Gen.cls("A", "B"), "A", INVOKESPECIAL, "B", false), Gen.cls("B", OBJ, "J"));
        for (String face : new String[] {"I", "J", "Both", "Again"}) {
            run("direct superinterface " + face, calling(Gen.cls("A", OBJ, face), "A", INVOKESPECIAL, face, true));
            run("through a superclass of " + face, calling(Gen.cls("A", "B"), "A", INVOKESPECIAL, "B", false), Gen.cls("B", OBJ, face));
            run("virtual call of " + face, calling(Gen.cls("A", OBJ, face), "A", INVOKEVIRTUAL, "A", false));
            run("interface call of " + face, calling(Gen.cls("A", OBJ, face), "A", INVOKEINTERFACE, face, true));
        }
        run("indirect superinterface", calling(Gen.cls("A", OBJ, "J"), "A", INVOKESPECIAL, "I", true));
        run("interface named as a class", calling(Gen.cls("A", OBJ, "I"), "A", INVOKESPECIAL, "I", false));
        run("inherited constructor", calling(Gen.cls("A", OBJ), "B", INVOKEVIRTUAL, "Top", false), new Gen(0, V17, ACC_PUBLIC, "B", "Top"));

        for (String receiver : new String[] {"B", "Stranger", null}) for (int opcode : new int[] {INVOKESPECIAL, INVOKEINTERFACE}) {
            run("private interface method on " + receiver + " by " + opcode,
                calling(Gen.itf("A").named(ACC_PRIVATE, "m"), receiver, opcode, "A", true), Gen.cls("B", OBJ, "A").named(ACC_PUBLIC, "m"));
        }
        run("private method by invokevirtual", calling(Gen.cls("A", OBJ).named(ACC_PRIVATE, "m"), "B", INVOKEVIRTUAL, "A", false),
            Gen.cls("B", "A").named(ACC_PUBLIC, "m"));
        String[][] ofObject = {{"hashCode", "()I"}, {"getClass", "()Ljava/lang/Class;"}, {"clone", "()Ljava/lang/Object;"}, {"finalize", "()V"}};
        for (String[] method : ofObject) {
            for (String receiver : new String[] {"A", "Stranger"}) {
                run(method[0] + " through an interface on " + receiver, calling(Gen.cls("A", OBJ, "I"), receiver, INVOKEINTERFACE, "I", method[0], method[1], true));
            }
            run(method[0] + " of a superinterface", calling(Gen.cls("A", OBJ, "I"), "A", INVOKESPECIAL, "I", method[0], method[1], true));
        }
    }
}
