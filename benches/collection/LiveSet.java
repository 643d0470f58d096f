import java.lang.management.ManagementFactory;

/**
 * Keeps a number of megabytes of small objects alive, and replaces them three times over, amid four times as much
 * garbage. It then asks for three full collections, and reports what the collector cost.
 */
public class LiveSet {
    record Node(Node left, Node right, int label) {}

    private static final int DEPTH = 7;
    private static final int TREE_BYTES = 24 * ((2 << DEPTH) - 1);

    static volatile Node garbage;
    static long lastSeen;
    static long longestPause;

    static Node grow(int depth, int label) {
        return depth == 0 ? new Node(null, null, label) : new Node(grow(depth - 1, label), grow(depth - 1, label), label);
    }

    static long notePause() {
        long now = System.nanoTime();
        long pause = now - lastSeen;
        lastSeen = now;
        longestPause = Math.max(longestPause, pause);
        return pause;
    }

    public static void main(String[] args) {
        int megabytes = Integer.parseInt(args[0]);
        Node[] trees = new Node[(int) (megabytes * 1_000_000L / TREE_BYTES)];
        long start = lastSeen = System.nanoTime();
        for (int step = 0; step < 4 * trees.length; step++) {
            trees[step < trees.length ? step : (int) (step * 7919L % trees.length)] = grow(DEPTH, step);
            garbage = grow(DEPTH + 2, step);
            notePause();
        }
        long full = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            System.gc();
            full = Math.min(full, notePause());
        }
        long checksum = 0;
        for (Node tree : trees) {
            checksum = checksum * 31 + tree.left().right().label();
        }
        long collecting = ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(it -> it.getCollectionTime()).sum();
        System.out.printf(
            "run %d ms, collecting %d ms, longest pause %d ms, full collection %d ms, checksum %d%n",
            (lastSeen - start) / 1_000_000, collecting, longestPause / 1_000_000, full / 1_000_000, checksum);
    }
}
