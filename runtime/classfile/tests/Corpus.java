import java.io.*;
import java.lang.annotation.*;
import java.util.*;
import java.util.function.*;

/** Uses most attributes, constants and instructions. The tests read and damage its classes, but never run them. */
public class Corpus<T extends Comparable<T>> implements Serializable {
    static final long LIMIT = 1L << 40;
    static final String TEXT = "caf\u00e9 \0 \ud800";
    final int notStatic = 1;

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.PARAMETER, ElementType.TYPE_USE})
    @interface Note {
        Retention[] value() default {};

        int weight() default 1;
    }

    sealed interface Shape permits Circle, Square {
        default double twice() {
            return 2 * area();
        }

        double area();
    }

    record Circle(double radius, List<String> labels) implements Shape {
        public double area() {
            return Math.PI * radius * radius;
        }
    }

    enum Square implements Shape {
        UNIT;

        public double area() {
            return Shape.super.twice();
        }
    }

    @Note(value = {@Retention(RetentionPolicy.CLASS)}, weight = 2)
    @Deprecated
    Supplier<String> describe(@Note final T value, int count) throws IOException {
        class Local {
            int size = count;
        }
        return () -> value + ":" + new Local().size;
    }
}

class Numbers {
    long total;

    double mix(int i, long l, float f, double d, byte[] bytes, char[][] grid) {
        for (int k = 0; k < i; k += 200) {
            long copy = total += l << k;
            bytes[k]++;
            grid[k][k] = (char) (f > d ? -copy : (short) f % 3);
        }
        switch (i) {
            case 1, 2, 3 -> d = l == 0 ? f : d / 2.5;
            default -> grid = new char[i][4];
        }
        return switch (bytes.length) {
            case 10 -> d;
            case 1000 -> l;
            default -> grid.length;
        };
    }
}

class Flow extends FilterInputStream implements Cloneable {
    Flow(boolean buffered, byte[] data) {
        super(buffered ? new BufferedInputStream(System.in) : new ByteArrayInputStream(data == null ? new byte[0] : data));
    }

    Object pick(Flow other, Object lock, int[] numbers) throws Exception {
        Collection<Object> kept = lock instanceof String ? new ArrayList<>() : new LinkedList<>();
        Number number = numbers.length > 0 ? (Number) Integer.valueOf(1) : (Number) lock;
        try (InputStream stream = other.in) {
            synchronized (lock) {
                kept.add(stream.read() > super.read() ? numbers.clone() : other.clone());
            }
        } catch (EOFException | IllegalStateException e) {
            throw new UncheckedIOException(new IOException(e));
        } finally {
            kept.add(new Object[] {number, Flow.class});
        }
        return kept;
    }
}
