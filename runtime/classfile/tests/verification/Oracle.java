import java.io.*;
import java.lang.invoke.MethodHandles;
import java.nio.file.*;
import java.util.*;

/** Tells what the reference JDK makes of class files. The other side of the protocol is in reference.rs. */
public class Oracle {
    /** Defines one class from given bytes and its neighbours from a folder, and notes what it is asked for. */
    static class Loader extends ClassLoader {
        final Path folder;
        final Set<String> requested = new TreeSet<>();

        Loader(Path folder) {
            this.folder = folder;
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            requested.add(name.replace('.', '/'));
            return super.loadClass(name, resolve);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = read(folder, name.replace('.', '/'));
            if (bytes.length == 0) throw new ClassNotFoundException(name);
            return define(bytes);
        }
    }

    static byte[] read(Path folder, String name) {
        try (InputStream builtIn = ClassLoader.getPlatformClassLoader().getResourceAsStream(name + ".class")) {
            return builtIn != null ? builtIn.readAllBytes() : Files.readAllBytes(folder.resolve(name + ".class"));
        } catch (IOException | IllegalArgumentException absent) {
            return new byte[0];
        }
    }

    /** Looking for a field links a class without initialising it. */
    static void link(Class<?> defined) throws Throwable {
        try {
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(defined, MethodHandles.lookup());
            lookup.findStaticGetter(defined, "no such field", int.class);
        } catch (NoSuchFieldException linked) {
            // The search comes after linking.
        } catch (IllegalAccessException failed) {
            throw failed.getCause();
        }
    }

    static String judge(Path folder, byte[] bytes) {
        Loader loader = new Loader(folder);
        String stage = "define", verdict = "accepted", message = "";
        try {
            Class<?> defined = loader.define(bytes);
            stage = "supertypes";
            List<Class<?>> supertypes = new ArrayList<>(List.of(defined.getInterfaces()));
            if (!defined.isInterface()) supertypes.add(defined.getSuperclass());
            for (Class<?> supertype : supertypes) {
                if (supertype.getClassLoader() == loader) link(supertype);
            }
            stage = "link";
            link(defined);
        } catch (Throwable error) {
            verdict = error.getClass().getSimpleName();
            message = String.valueOf(error.getMessage());
        }
        return String.join("\0", stage, verdict, String.join(";", loader.requested), message);
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        DataInputStream in = new DataInputStream(System.in);
        DataOutputStream out = new DataOutputStream(System.out);
        for (int request; (request = in.read()) >= 0; out.flush()) {
            byte[] body = in.readNBytes(in.readInt());
            byte[] answer = request == 'R'
                    ? read(folder, new String(body, "UTF-8"))
                    : judge(folder, body).getBytes("UTF-8");
            out.writeInt(answer.length);
            out.write(answer);
        }
    }
}
