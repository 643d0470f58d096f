import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Loads and links every class of some jars without initialising any, and prints each one that fails and a count.
 * Two VMs agree on every class if their output is the same.
 *
 * <p>Usage: {@code LinkAll JAR...}
 */
public class LinkAll {
    /** Prefers its jar to its parent, so that each class is checked and verified. */
    static class Loader extends ClassLoader {
        final ZipFile jar;

        Loader(ZipFile jar) {
            super(getPlatformClassLoader());
            this.jar = jar;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            ZipEntry entry = jar.getEntry(name.replace('.', '/').concat(".class"));
            if (entry == null) return super.loadClass(name, resolve);
            try (InputStream in = jar.getInputStream(entry)) {
                byte[] bytes = new byte[(int) entry.getSize()];
                return defineClass(name, bytes, 0, in.readNBytes(bytes, 0, bytes.length));
            } catch (IOException unreadable) {
                throw new ClassNotFoundException(name, unreadable);
            }
        }
    }

    public static void main(String[] jars) throws Exception {
        int linked = 0, failed = 0;
        for (String jar : jars) {
            try (ZipFile zip = new ZipFile(jar)) {
                Loader loader = new Loader(zip);
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    String file = entry.getName();
                    if (!file.endsWith(".class") || file.contains("-")) continue;
                    String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
                    try {
                        // Asking for public fields links a class. Only the types of those fields are loaded besides.
                        Class.forName(name, false, loader).getFields();
                        linked++;
                    } catch (LinkageError error) {
                        System.out.println(name.concat(": ").concat(error.getClass().getName()));
                        failed++;
                    }
                }
            }
        }
        System.out.printf("%d linked, %d failed%n", linked, failed);
    }
}
