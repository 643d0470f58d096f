// Defines and links class files with one byte changed, and prints which are accepted. An argument sets how many.
import java.util.*;

public class Main {
    sealed interface Shape permits Point {
        default String show() { return "shape " + this; }
    }

    record Point(int x, @Deprecated List<String> names) implements Shape {}

    enum Colour { RED, GREEN { @Override int weight() { return 2; } }; int weight() { return 1; } }

    static class Busy extends AbstractList<Long> implements Runnable {
        static final double RATE = 1.5;
        final long[][] cells = new long[2][3];

        public int size() { return cells.length; }

        public synchronized Long get(int index) {
            try {
                return switch (index) { case 0, 1 -> cells[index][0]; case 100 -> (long) (RATE * index); default -> null; };
            } catch (IllegalStateException | ClassCastException e) {
                throw new IndexOutOfBoundsException(index);
            } finally {
                modCount++;
            }
        }

        public void run() { for (Object each : this) if (each instanceof Long value) forEach(other -> cells[0][0] += value); }
    }

    public static void main(String[] args) throws Exception {
        List<byte[]> originals = new ArrayList<>();
        for (String name : List.of("Main$Shape", "Main$Point", "Main$Colour", "Main$Busy")) {
            try (var in = Main.class.getResourceAsStream(name + ".class")) {
                originals.add(in.readAllBytes());
            }
        }
        Map<String, byte[]> neighbours = Map.of("Main$Shape", originals.get(0), "Main$Point", originals.get(1));
        Random random = new Random(1);
        for (int round = 0, rounds = args.length > 0 ? Integer.parseInt(args[0]) : 1000; round < rounds; round++) {
            int which = random.nextInt(originals.size());
            byte[] bytes = originals.get(which).clone();
            int at = random.nextInt(bytes.length);
            // Most bytes are letters of names, which matter least.
            while (Character.isLetter(bytes[at]) && random.nextInt(8) > 0) at = random.nextInt(bytes.length);
            bytes[at] += random.nextBoolean() ? random.nextInt(7) - 3 : random.nextInt(256);
            String verdict = "accepted";
            try {
                new Space() {
                    @Override
                    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                        return recorded(name) == null && neighbours.containsKey(name) ? define(name, neighbours.get(name)) : super.loadClass(name, resolve);
                    }
                }.define(null, bytes).getFields();
            } catch (LinkageError | SecurityException e) {
                verdict = "rejected";
            }
            System.out.println(which + " at " + at + " to " + bytes[at] + ": " + verdict);
        }
    }
}
