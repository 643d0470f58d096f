// Class files that are verified by type inference: subroutines, and the rules that changed with the version.
import java.util.function.Consumer;
import org.objectweb.asm.*;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final int[] VERSIONS = {V1_1, V1_4, V1_5, V1_6, V1_7, V1_8, V9};

    static Gen bare(int version) { return new Gen(0, version, ACC_PUBLIC, "A", Gen.OBJ); }

    static void each(String label, Consumer<Gen> build) {
        for (int version : VERSIONS) {
            Gen type = bare(version);
            build.accept(type);
            Attempt.of(label + " in " + (version & 0xffff), () -> new Space(type).call("A", "run"));
        }
    }

    static void body(String label, Consumer<MethodVisitor> body) { each(label, type -> type.method(Gen.PS, "run", "()I", body)); }

    /** The words are opcodes, `name:` for a label, `jsr`, `goto` and `ifeq` with a label, and locals after a dot. */
    static void code(String label, String source) {
        body(label, m -> {
            java.util.Map<String, Label> labels = new java.util.HashMap<>();
            for (String word : source.split(" ")) {
                String[] parts = word.split("[.>:]");
                if (word.endsWith(":")) m.visitLabel(labels.computeIfAbsent(parts[0], name -> new Label()));
                else if (word.contains(">")) m.visitJumpInsn(opcode(parts[0]), labels.computeIfAbsent(parts[1], name -> new Label()));
                else if (parts[0].equals("iinc")) m.visitIincInsn(Integer.parseInt(parts[1]), 1);
                else if (word.contains(".")) m.visitVarInsn(opcode(parts[0]), Integer.parseInt(parts[1]));
                else m.visitInsn(opcode(word));
            }
        });
    }

    static int opcode(String name) {
        try {
            return Opcodes.class.getField(name.toUpperCase(java.util.Locale.ROOT)).getInt(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    static Consumer<MethodVisitor> setsX() {
        return m -> { m.visitInsn(ICONST_5); m.visitFieldInsn(PUTSTATIC, "A", "x", "I"); m.visitInsn(RETURN); };
    }

    static Gen readsX(Gen type, int access) {
        return type.field(access, "x", "I", null).method(Gen.PS, "run", "()I", m -> { m.visitFieldInsn(GETSTATIC, "A", "x", "I"); m.visitInsn(IRETURN); });
    }

    public static void main(String[] args) {
        code("subroutine twice", "iconst_0 istore.0 jsr>s jsr>s iload.0 ireturn s: astore.1 iinc.0 ret.1");
        code("nested", "iconst_0 istore.0 jsr>s jsr>t iload.0 ireturn s: astore.1 jsr>t jsr>t ret.1 t: astore.2 iinc.0 ret.2");
        code("return from two levels", "iconst_0 istore.0 jsr>s iload.0 ireturn s: astore.1 jsr>t iconst_5 ireturn t: astore.2 iinc.0 ret.1");
        code("untouched local keeps its type", "fconst_1 fstore.0 jsr>s fload.0 f2i istore.0 jsr>s iload.0 ireturn s: astore.1 ret.1");
        code("never returns", "jsr>s iconst_1 ireturn s: pop iconst_2 ireturn");
        code("value on the stack", "iconst_3 jsr>s ireturn s: astore.1 iconst_2 imul ret.1");
        code("left by a jump", "iconst_0 istore.0 again: jsr>s iload.0 ireturn s: astore.1 iinc.0 iload.0 iconst_3 if_icmplt>again ret.1");
        code("recursive", "jsr>s iconst_0 ireturn s: astore.1 jsr>s ret.1");
        code("address loaded", "jsr>s iconst_0 ireturn s: astore.1 aload.1 astore.2 ret.2");
        code("ret without jsr", "iconst_0 istore.1 ret.1");
        code("stale address", "jsr>s ret.1 s: astore.1 ret.1");
        code("branch with no frame", "iconst_0 ifeq>end nop end: iconst_1 ireturn");
        code("stacks of two depths", "iconst_0 ifeq>end iconst_0 end: iconst_1 ireturn");
        code("local of two types", "iconst_0 istore.0 iconst_0 ifeq>end fconst_0 fstore.0 end: iload.0 ireturn");
        code("dead code", "iconst_1 ireturn pop athrow");
        body("class constant", m -> { m.visitLdcInsn(Type.getType(String.class)); Gen.ops(m, POP, ICONST_1, IRETURN); });
        body("static interface method", m -> {
            m.visitMethodInsn(INVOKESTATIC, "java/util/List", "of", "()Ljava/util/List;", true);
            Gen.ops(m, POP, ICONST_1, IRETURN);
        });
        each("initialiser that is not static", type -> readsX(type, ACC_STATIC).method(0, "<clinit>", "()V", setsX()));
        each("initialiser with a parameter", type -> readsX(type, ACC_STATIC).method(ACC_STATIC, "<clinit>", "(I)V", setsX()));
        each("final field set by a method", type -> readsX(type, ACC_STATIC | ACC_FINAL).method(ACC_STATIC, "set", "()V", setsX())
            .method(ACC_STATIC, "<clinit>", "()V", m -> { m.visitMethodInsn(INVOKESTATIC, "A", "set", "()V", false); m.visitInsn(RETURN); }));
        for (int version : VERSIONS) {
            Gen face = new Gen(0, version, ACC_PUBLIC | ACC_INTERFACE, "I", Gen.OBJ);
            Attempt.of("interface that is not abstract in " + (version & 0xffff), () -> new Space(face).loadClass("I").getModifiers());
            Attempt.of("  instantiated", () -> new Space(face, bare(version).method(Gen.PS, "run", "()I", m -> {
                m.visitTypeInsn(NEW, "I");
                Gen.ops(m, POP, ICONST_1, IRETURN);
            })).call("A", "run"));
        }
    }
}
