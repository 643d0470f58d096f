import java.lang.ref.*;
import java.util.*;

/**
 * A graph large enough for several collector threads to race over, with much sharing, objects of every size, and
 * references. It is rewired between collections, so that the old space has a dense part, gaps, and parts that move.
 */
public class Main {
    static final class Node {
        final int id;
        Node left, right;
        Object payload;
        boolean seen;

        Node(int id) { this.id = id; }
    }

    static final Random RANDOM = new Random(7);
    static final Node[] NODES = new Node[400_000];
    static int made;

    static Node any() { return NODES[RANDOM.nextInt(NODES.length)]; }

    static Node make() {
        Node node = new Node(++made), other = any();
        node.left = other;
        node.right = any();
        if (made % 20_000 == 0) node.payload = Arrays.copyOf(NODES, RANDOM.nextInt(100_000));
        else if (made % 50 == 0) node.payload = new WeakReference<>(other);
        else if (made % 7 == 0) node.payload = new int[RANDOM.nextInt(40)];
        return node;
    }

    /** Visits all that is reachable, in a fixed order. */
    static long checksum(boolean seen) {
        long sum = 0;
        ArrayList<Node> stack = new ArrayList<>(Arrays.asList(NODES));
        while (!stack.isEmpty()) {
            Node node = stack.remove(stack.size() - 1);
            if (node == null || node.seen == seen) continue;
            node.seen = seen;
            sum = sum * 31 + node.id;
            stack.add(node.left);
            stack.add(node.right);
            if (node.payload instanceof Node[] array) Collections.addAll(stack, array);
            else if (node.payload instanceof int[] array) sum += array.length;
            else if (node.payload instanceof Reference<?> weak && weak.get() != node.left) throw new AssertionError();
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < NODES.length; i++) NODES[i] = make();
        for (int changes : new int[] {0, 2_000, 300_000, 20_000}) {
            for (int i = 0; i < changes; i++) {
                Node node = make();
                NODES[RANDOM.nextInt(NODES.length)] = node;
                any().right = node;
            }
            System.gc();
            System.out.println(checksum(true) + " " + checksum(false));
        }
    }
}
