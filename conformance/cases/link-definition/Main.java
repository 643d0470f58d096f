// What defining a class checks, and what hidden classes, nests and modules allow.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static final String OBJ = Gen.OBJ;

    private static String secret() { return "secret"; }

    static Gen bare(int access, String name, String sup) {
        return new Gen(ClassWriter.COMPUTE_MAXS, V17, access, name, sup);
    }

    static Gen sealed(Gen type, String permitted) { return type.with(w -> w.visitPermittedSubclass(permitted)); }

    static Gen calling(String name, String owner, String method, String descriptor) {
        return Gen.cls(name, OBJ).method(Gen.PS, "run", Gen.TEXT, m -> {
            m.visitMethodInsn(INVOKESTATIC, owner, method, descriptor, false);
            m.visitLdcInsn("called");
            m.visitInsn(ARETURN);
        });
    }

    static void load(String label, String name, Gen... classes) {
        Attempt.of(label, () -> Class.forName(name, true, new Space(classes)));
    }

    static Object runHidden(Gen type, ClassOption... options) throws Exception {
        return MethodHandles.lookup().defineHiddenClass(type.bytes(), true, options).lookupClass().getMethod("run").invoke(null);
    }

    static void supertypes() {
        load("own superclass", "A", Gen.cls("A", "A"));
        load("circular classes", "A", Gen.cls("A", "B"), Gen.cls("B", "A"));
        load("circular interfaces", "I", Gen.itf("I", "J"), Gen.itf("J", "I"));
        load("final superclass", "A", Gen.cls("A", "java/lang/String"));
        load("interface as superclass", "A", Gen.cls("A", "java/lang/Runnable"));
        load("class as interface", "A", Gen.cls("A", OBJ, "java/lang/Thread"));
        load("array as superclass", "A", bare(ACC_PUBLIC, "A", "[I"));
        load("no superclass", "A", bare(ACC_PUBLIC, "A", null));
        load("missing superclass", "A", Gen.cls("A", "Absent"));
        load("interface named twice", "A", Gen.cls("A", OBJ, "I", "I"), Gen.itf("I"));
        load("inaccessible superclass", "p.A", Gen.cls("p/A", "q/B"), bare(0, "q/B", OBJ));
        load("unexported superclass", "A", Gen.cls("A", "jdk/internal/misc/VM"));
        load("the reflection superclass", "A", bare(ACC_PUBLIC, "A", "jdk/internal/reflect/MagicAccessorImpl"));
        load("final method overridden", "A", Gen.cls("A", OBJ).method(ACC_PUBLIC, "notify", "()V", m -> m.visitInsn(RETURN)));
        load("permitted", "A", Gen.cls("A", "S"), sealed(Gen.cls("S", OBJ), "A"));
        load("not permitted", "B", Gen.cls("B", "S"), sealed(Gen.cls("S", OBJ), "A"));
        load("not permitted to implement", "B", Gen.cls("B", OBJ, "S"), sealed(Gen.itf("S"), "A"));
        load("not permitted to extend", "B", Gen.itf("B", "S"), sealed(Gen.itf("S"), "A"));
        load("permitted from another package", "p.A", Gen.cls("p/A", "S"), sealed(Gen.cls("S", OBJ), "p/A"));
        load("permitted but not public", "p.A", bare(0, "p/A", "S"), sealed(Gen.cls("S", OBJ), "p/A"));
        Attempt.of("permitted from another loader",
            () -> new Space(new Space(sealed(Gen.cls("S", OBJ), "A")), Gen.cls("A", "S")).loadClass("A"));
    }

    /** Each class is defined after its superclass, so that only linking and initialisation recurse. */
    static void deepHierarchy() throws Exception {
        Space space = new Space();
        String name = OBJ;
        for (int depth = 0; depth < 300; depth++) {
            space.define(null, Gen.cls("Deep" + depth, name).bytes());
            name = "Deep" + depth;
        }
        System.out.println("deep hierarchy: " + space.loadClass("Deep0").isInstance(space.make(name)));
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes, ProtectionDomain domain) {
            return defineClass(null, ByteBuffer.allocateDirect(bytes.length + 1).put((byte) 0).put(bytes).position(1), domain);
        }
    }

    static void definitions() {
        byte[] a = Gen.cls("A", OBJ).bytes();
        Space space = new Space();
        Attempt.of("wrong name", () -> space.define("B", a));
        Attempt.of("no name", () -> space.define(null, a));
        Attempt.of("defined twice", () -> space.define("A", a));
        Attempt.of("prohibited package", () -> space.define(null, Gen.cls("java/lang/A", OBJ).bytes()));
        Attempt.of("empty file", () -> space.define("C", new byte[0]));
        Attempt.of("module descriptor", () -> space.define(null, bare(ACC_MODULE, "module-info", null).bytes()));
        Attempt.of("array's name", () -> space.define(null, bare(ACC_PUBLIC, "[I", OBJ).bytes()));
        ProtectionDomain domain = new ProtectionDomain(null, null);
        Class<?> direct = new Definer().define(a, domain);
        Attempt.of("domain", () -> (direct.getProtectionDomain() == domain) + " " + (direct.arrayType().getProtectionDomain() == domain));
        Attempt.of("module", () -> direct.getModule() == direct.getClassLoader().getUnnamedModule());
        Attempt.of("early modules", () -> int.class.getModule() + " " + Object[].class.getModule());
        Attempt.of("boot package", () -> String.class.getPackage() + " " + String.class.getPackage().isSealed());
        Attempt.of("recorded array", () -> space.recorded("[LA;"));
    }

    static Gen member(String name, String host) {
        return calling(name, "Host", "secret", Gen.TEXT).with(w -> w.visitNestHost(host));
    }

    static void nests() {
        Space space = new Space(
            Gen.cls("Host", OBJ).named(ACC_PRIVATE | ACC_STATIC, "secret").with(w -> {
                for (String name : new String[] {"Member", "Absent", "p/Foreign", "Lost"}) w.visitNestMember(name);
            }),
            member("Member", "Host"), member("Unlisted", "Host"), member("p/Foreign", "Host"), member("Lost", "Absent"));
        for (String name : new String[] {"Member", "Unlisted", "p.Foreign", "Lost"}) {
            Attempt.of(name + " calls", () -> space.call(name, "run"));
            Attempt.of(name + "'s nest", () -> Arrays.asList(space.loadClass(name).getNestMembers()));
        }
    }

    static void hiddenClasses() throws Exception {
        Gen prying = calling("Prying", "Main", "secret", Gen.TEXT);
        Attempt.of("hidden nestmate", () -> runHidden(prying, ClassOption.NESTMATE));
        Attempt.of("hidden stranger", () -> runHidden(prying));
        Attempt.of("hidden calls itself", () -> runHidden(calling("Own", "Own", "name", Gen.TEXT).named(ACC_STATIC, "name")));
        Attempt.of("hidden fails to verify",
            () -> runHidden(Gen.cls("Bad", OBJ).method(Gen.PS, "run", "()V", m -> Gen.ops(m, ICONST_0, ARETURN))));
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(prying.bytes(), false).lookupClass();
        for (String name : new String[] {hidden.getName(), hidden.arrayType().getName(), hidden.descriptorString()}) {
            System.out.println(name.replaceAll("0x\\p{XDigit}+", "N"));
        }
        Attempt.of("hidden by its name", () -> Class.forName(hidden.getName()));
        Attempt.of("hidden by its file's name", () -> Class.forName("Prying"));
    }

    /** An ordinary class whose name the hidden classes below have too. */
    static class Twin {
        String text = "ordinary";
    }

    static String read(Twin twin) { return twin.text; }

    /** A class that passes a new instance of itself to `read`, whose descriptor has the class's name. */
    static Gen passingItself(String name) {
        String descriptor = "(L" + name + ";)Ljava/lang/String;";
        return Gen.cls(name, OBJ).method(Gen.PS, "run", Gen.TEXT, m -> {
            Gen.make(m, name);
            m.visitMethodInsn(INVOKESTATIC, "Main", "read", descriptor, false);
            m.visitInsn(ARETURN);
        });
    }

    /** A class that stores `value` in a field whose descriptor has the class's name, and then makes `use` of it. */
    static Gen storing(String name, Consumer<MethodVisitor> value, Consumer<MethodVisitor> use) {
        String descriptor = "L" + name + ";";
        return Gen.cls(name, OBJ).field(ACC_STATIC, "held", descriptor, null).method(Gen.PS, "run", Gen.TEXT, m -> {
            value.accept(m);
            m.visitFieldInsn(PUTSTATIC, name, "held", descriptor);
            m.visitFieldInsn(GETSTATIC, name, "held", descriptor);
            use.accept(m);
            m.visitInsn(ARETURN);
        });
    }

    static void hiddenClassesInDescriptors() {
        for (String name : new String[] {"Single", "Main$Twin"}) {
            Consumer<MethodVisitor> nothing = m -> m.visitInsn(ACONST_NULL);
            Consumer<MethodVisitor> print =
                m -> m.visitMethodInsn(INVOKESTATIC, "java/lang/String", "valueOf", "(L" + OBJ + ";)Ljava/lang/String;", false);
            Consumer<MethodVisitor> call = m -> m.visitMethodInsn(INVOKEVIRTUAL, name, "toString", Gen.TEXT, false);
            Attempt.of(name + " as an argument", () -> runHidden(passingItself(name)));
            Attempt.of(name + " in a field", () -> runHidden(storing(name, m -> Gen.make(m, name), print)));
            Attempt.of(name + " from a field", () -> runHidden(storing(name, nothing, call)));
            Attempt.of(name + " only named", () -> runHidden(storing(name, nothing, print)));
        }
    }

    static void modules() {
        Space space = new Space(calling("A", "jdk/internal/misc/VM", "isBooted", "()Z"));
        Attempt.of("unexported class", () -> space.call("A", "run"));
        Attempt.of("unexported class again", () -> space.call("A", "run"));
        Attempt.of("unexported to a lookup", () -> MethodHandles.lookup()
            .findStatic(Class.forName("jdk.internal.misc.VM"), "isBooted", MethodType.methodType(boolean.class)));
        for (Object value : new Object[] {1, new Main(), new int[0], new java.sql.Date(0)}) {
            try {
                System.out.println((String) value);
            } catch (ClassCastException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        supertypes();
        deepHierarchy();
        definitions();
        nests();
        hiddenClasses();
        hiddenClassesInDescriptors();
        modules();
    }
}
