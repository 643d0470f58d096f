// Access across named modules, and the loaders of the JDK's own classes.
import java.lang.module.*;
import java.util.*;
import static org.objectweb.asm.Opcodes.*;

public class Main {
    static Gen target(String name) { return Gen.cls(name, Gen.OBJ).named(Gen.PS, "name"); }

    static Gen caller(String name, String owner) {
        return Gen.cls(name, Gen.OBJ).method(Gen.PS, "run", Gen.TEXT, m -> {
            m.visitMethodInsn(INVOKESTATIC, owner, "name", Gen.TEXT, false);
            m.visitInsn(ARETURN);
        });
    }

    static ModuleLayer.Controller layer(ClassLoader loader, ModuleDescriptor... modules) {
        Map<String, ModuleReference> all = new TreeMap<>();
        for (ModuleDescriptor module : modules) {
            all.put(module.name(), new ModuleReference(module, null) {
                public ModuleReader open() { throw new UnsupportedOperationException(); }
            });
        }
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.ofNullable(all.get(name)); }
            public Set<ModuleReference> findAll() { return new HashSet<>(all.values()); }
        };
        Configuration resolved = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), all.keySet());
        return ModuleLayer.defineModules(resolved, List.of(ModuleLayer.boot()), name -> loader);
    }

    public static void main(String[] args) throws Exception {
        Space space = new Space(target("shown/T"), target("friendly/T"), target("kept/T"), target("opened/T"), target("loose/T"));
        ModuleLayer.Controller controller = layer(space,
            ModuleDescriptor.newModule("library").exports("shown").exports("friendly", Set.of("friend")).opens("opened").packages(Set.of("kept")).build(),
            ModuleDescriptor.newModule("friend").requires("library").exports("friend").build(),
            ModuleDescriptor.newModule("reader").requires("library").exports("reader").build(),
            ModuleDescriptor.newModule("stranger").exports("stranger").build());
        List<String> users = List.of("friend", "reader", "stranger", "unnamed"), packages = List.of("shown", "friendly", "kept", "opened", "loose");
        for (String user : users) for (String pkg : packages) {
            space.add(caller(user + "/Early" + pkg, pkg + "/T"), caller(user + "/Late" + pkg, pkg + "/T"), Gen.cls(user + "/Sub" + pkg, pkg + "/T"));
            Attempt.of(user + " calls " + pkg, () -> space.call(user + ".Early" + pkg, "run"));
            Attempt.of(user + " extends " + pkg, () -> space.loadClass(user + ".Sub" + pkg).getModule().getName());
        }

        Module library = controller.layer().findModule("library").get(), stranger = controller.layer().findModule("stranger").get();
        controller.addReads(stranger, library).addReads(stranger, space.getUnnamedModule());
        controller.addExports(library, "kept", stranger).addExports(library, "friendly", space.getUnnamedModule());
        for (String user : users) for (String pkg : packages) {
            Attempt.of(user + " calls " + pkg + " by the old entry", () -> space.call(user + ".Early" + pkg, "run"));
            Attempt.of(user + " calls " + pkg + " by a new entry", () -> space.call(user + ".Late" + pkg, "run"));
        }

        space.add(Gen.cls("shown/Sealed", Gen.OBJ).with(w -> { w.visitPermittedSubclass("kept/Near"); w.visitPermittedSubclass("reader/Far"); }),
            Gen.cls("kept/Near", "shown/Sealed"), Gen.cls("reader/Far", "shown/Sealed"));
        Attempt.of("permitted in the module", () -> space.loadClass("kept.Near"));
        Attempt.of("permitted in another module", () -> space.loadClass("reader.Far"));
        Attempt.of("array's module", () -> space.loadClass("kept.T").arrayType().getModule());
        Attempt.of("found in its module", () -> Class.forName(library, "kept.T") + " " + Class.forName(stranger, "kept.T"));
        Attempt.of("package in use", () -> layer(space, ModuleDescriptor.newModule("late").packages(Set.of("kept")).build()));

        for (String name : List.of("java.lang.String", "java.util.logging.Level", "java.sql.Date", "com.sun.source.tree.Tree", "Main")) {
            ClassLoader loader = Class.forName(name).getClassLoader();
            System.out.println(name + " " + (loader == null ? null : loader.getName()) + " " + Class.forName(name).getModule().getName());
            Attempt.of("  from the boot loader", () -> Class.forName(name, false, null));
            Attempt.of("  from the platform loader", () -> Class.forName(name, false, ClassLoader.getPlatformClassLoader()));
        }
    }
}
