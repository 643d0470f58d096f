// Which classes the verifier asks a loader for, and when an error in one of them surfaces.
import java.util.*;
import java.util.function.Consumer;
import org.objectweb.asm.*;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static class Recording extends Space {
        final Set<String> asked = new TreeSet<>();

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("java.")) asked.add(name);
            return super.loadClass(name, resolve);
        }
    }

    /** Links a class with one method, which never runs. */
    static void link(String label, int access, String descriptor, Consumer<MethodVisitor> body) {
        for (int version : new int[] {V1_5, V17}) {
            Recording space = new Recording();
            space.add(Gen.cls("q/Base", Gen.OBJ).field(ACC_PROTECTED, "f", "I", null), Gen.cls("Sub", "q/Base"), Gen.itf("Face"),
                Gen.cls("Problem", "java/lang/Exception"), Gen.cls("Orphan", "Absent"),
                Gen.cls("Broken", "q/Base").method(Gen.PS, "bad", "()V", m -> Gen.ops(m, ICONST_0, ARETURN)),
                new Gen(0, version, ACC_PUBLIC | ACC_SUPER, "A", "q/Base").method(access, "m", descriptor, body));
            Attempt.of(label + " in " + version, () -> Class.forName("A", true, space));
            System.out.println("  asked for " + space.asked);
        }
    }

    static void returning(String from, String to) {
        link(from + " as " + to, Gen.PS, "(" + from + ")" + to, m -> { m.visitVarInsn(ALOAD, 0); m.visitInsn(ARETURN); });
    }

    static void catching(String type) {
        link("catching " + type, Gen.PS, "()V", m -> {
            Label start = new Label(), end = new Label();
            m.visitTryCatchBlock(start, end, end, type);
            m.visitLabel(start);
            m.visitInsn(RETURN);
            m.visitLabel(end);
            m.visitFrame(F_NEW, 0, new Object[0], 1, new Object[] {type});
            m.visitInsn(RETURN);
        });
    }

    public static void main(String[] args) {
        String[] types = {"LSub;", "Lq/Base;", "LFace;", "LAbsent;", "LOrphan;", "LBroken;", "Ljava/lang/Object;", "[LSub;", "[Lq/Base;", "[LAbsent;", "[I", "Ljava/lang/Cloneable;"};
        for (String from : types) for (String to : types) returning(from, to);
        for (String type : List.of("Problem", "Sub", "Absent")) {
            catching(type);
            link("throwing " + type, Gen.PS, "(L" + type + ";)V", m -> { m.visitVarInsn(ALOAD, 0); m.visitInsn(ATHROW); });
        }
        for (String receiver : List.of("A", "Sub", "q/Base", "Absent")) {
            link("protected field of " + receiver, Gen.PS, "(L" + receiver + ";)I", m -> {
                m.visitVarInsn(ALOAD, 0);
                m.visitFieldInsn(GETFIELD, "q/Base", "f", "I");
                m.visitInsn(IRETURN);
            });
        }
        link("names only", Gen.PS, "()V", m -> {
            Gen.make(m, "Absent");
            m.visitTypeInsn(CHECKCAST, "Orphan");
            m.visitMethodInsn(INVOKESTATIC, "Absent", "take", "(LOrphan;)V", false);
            m.visitInsn(RETURN);
        });
    }
}
