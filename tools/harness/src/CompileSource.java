// Compiles a program that is given as a source file, by the rules of the source launcher, and prints its main class.
// Usage: CompileSource FILE JAVAC_OPTION...
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

public class CompileSource {
    public static void main(String[] args) throws IOException {
        Path file = Path.of(args[0]).toAbsolutePath();
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).replaceFirst("^#!.*", "");
        JavaFileObject source = new SimpleJavaFileObject(file.toUri(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text;
            }

            @Override
            public boolean isNameCompatible(String name, Kind kind) {
                return !name.endsWith("-info");
            }
        };
        List<String> options = new ArrayList<>(List.of(args).subList(1, args.length));

        CompilationUnitTree unit = task(source, options, true).parse().iterator().next();
        String prefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
        Path root = file.getParent().resolve("../".repeat(prefix.split("\\.", -1).length - 1));
        options.addAll(List.of("-sourcepath", root.toString()));
        if (!task(source, options, false).call()) {
            System.exit(1);
        }

        // The first class, unless only the one that is named after the file has a main method.
        String stem = file.getFileName().toString().replaceFirst("\\.java$", "");
        List<ClassTree> classes =
            unit.getTypeDecls().stream().filter(ClassTree.class::isInstance).map(ClassTree.class::cast).toList();
        boolean firstRuns = !classes.isEmpty() && classes.get(0).getMembers().stream().anyMatch(CompileSource::isMain);
        boolean hasNamesake = classes.stream().anyMatch(tree -> tree.getSimpleName().contentEquals(stem));
        boolean isFirst = firstRuns || !classes.isEmpty() && !hasNamesake;
        System.out.print(prefix + (isFirst ? classes.get(0).getSimpleName() : stem));
    }

    static boolean isMain(Tree member) {
        return member instanceof MethodTree method && method.getName().contentEquals("main");
    }

    static JavacTask task(JavaFileObject source, List<String> options, boolean isQuiet) {
        return (JavacTask) ToolProvider.getSystemJavaCompiler()
            .getTask(null, null, isQuiet ? diagnostic -> {} : null, options, null, List.of(source));
    }
}
