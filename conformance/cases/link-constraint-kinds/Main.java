// Each way in which a loader constraint arises (JVMS 5.3.4), before and after the loaders have their classes.
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.objectweb.asm.*;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ, TAKES = "(LX;)V";

    static class Upper extends Space {}

    static class Lower extends Space {
        Lower(Space parent) { super(parent); }
    }

    static Gen taking(Gen type, int access) { return type.method(access, "m", TAKES, m -> m.visitInsn(RETURN)); }

    /** The use is in an initialiser, since reflection on methods would load the classes in their descriptors. */
    static Gen user(Gen type, Consumer<MethodVisitor> body) {
        return type.method(ACC_STATIC, "<clinit>", "()V", m -> { body.accept(m); m.visitInsn(RETURN); });
    }

    static Gen calling(int opcode, String owner) {
        return user(Gen.cls("U", OBJ), m -> {
            Gen.ops(m, ACONST_NULL, ACONST_NULL);
            m.visitMethodInsn(opcode, owner, "m", TAKES, opcode == INVOKEINTERFACE);
        });
    }

    static String outcome(Callable<Object> step) {
        try {
            step.call();
            return "ok";
        } catch (Throwable thrown) {
            String message = String.valueOf(thrown.getMessage());
            boolean namesBoth = message.contains("Main$Upper") && message.contains("Main$Lower");
            return thrown.getClass().getSimpleName() + (namesBoth ? " naming both loaders" : "");
        }
    }

    /** Bit 0 of `early` loads the upper loader's X before the use, and bit 1 the lower one's. */
    static void scenario(String label, Gen user, Gen... others) {
        for (int early = 0; early < 4; early++) {
            Space upper = new Upper().add(Gen.cls("X", OBJ), taking(Gen.cls("Static", OBJ), Gen.PS).field(Gen.PS, "f", "[[LX;", null),
                taking(Gen.cls("Base", OBJ), ACC_PUBLIC), taking(Gen.cls("Packaged", OBJ), 0), taking(Gen.itf("Default"), ACC_PUBLIC),
                Gen.itf("Face").method(ACC_PUBLIC | ACC_ABSTRACT, "m", TAKES, null));
            Space lower = new Lower(upper).add(Gen.cls("X", OBJ), user).add(others);
            if ((early & 1) != 0) outcome(() -> upper.loadClass("X"));
            if ((early & 2) != 0) outcome(() -> lower.loadClass("X"));
            Callable<Object> use = () -> Class.forName("U", true, lower);
            System.out.println(label + " " + early + ": " + outcome(use) + ", " + outcome(use) + ", "
                + outcome(() -> upper.loadClass("X")) + ", " + outcome(() -> lower.loadClass("X")));
        }
    }

    public static void main(String[] args) {
        scenario("static call", calling(INVOKESTATIC, "Static"));
        scenario("virtual call", calling(INVOKEVIRTUAL, "Base"));
        scenario("interface call", calling(INVOKEINTERFACE, "Face"));
        scenario("call through a subclass", calling(INVOKEVIRTUAL, "Sub"), Gen.cls("Sub", "Base"));
        scenario("field", user(Gen.cls("U", OBJ), m -> m.visitFieldInsn(GETSTATIC, "Static", "f", "[[LX;")));
        scenario("method handle", user(Gen.cls("U", OBJ), m -> m.visitLdcInsn(new Handle(H_INVOKESTATIC, "Static", "m", TAKES, false))));
        scenario("field handle", user(Gen.cls("U", OBJ), m -> m.visitLdcInsn(new Handle(H_GETSTATIC, "Static", "f", "[[LX;", false))));
        scenario("overriding", taking(Gen.cls("U", "Base"), ACC_PUBLIC));
        scenario("not overriding", taking(Gen.cls("U", "Packaged"), ACC_PUBLIC));
        scenario("hiding", taking(Gen.cls("U", "Static"), Gen.PS));
        scenario("implementing", taking(Gen.cls("U", OBJ, "Face"), ACC_PUBLIC));
        scenario("leaving unimplemented", Gen.cls("U", OBJ, "Face"));
        scenario("private namesake", taking(Gen.cls("U", OBJ, "Face"), ACC_PRIVATE));
        scenario("static namesake", taking(Gen.cls("U", OBJ, "Face"), Gen.PS));
        scenario("inheriting a default", Gen.cls("U", OBJ, "Default"));
        scenario("overriding a default", taking(Gen.cls("U", OBJ, "Default"), ACC_PUBLIC));
        scenario("inheriting an implementation", Gen.cls("U", "Base", "Own"), Gen.itf("Own").method(ACC_PUBLIC | ACC_ABSTRACT, "m", TAKES, null));
        scenario("default for another's interface", Gen.cls("U", OBJ, "Own"), taking(Gen.itf("Own", "Face"), ACC_PUBLIC));
        scenario("redeclaring in an interface", taking(Gen.itf("U", "Face"), ACC_PUBLIC));
    }
}
