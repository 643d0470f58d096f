// Recursive methods that are inlined in part, or whose repeated calls are shared, keep their results and exceptions.
public class Main {
    static int calls;

    record Tree(Tree left, Tree right, int divisor) {
        int weigh() {
            return left == null ? 1000 / divisor : left.weigh() - 3 * right.weigh();
        }
    }

    static Tree grow(int depth, int label) {
        if (depth == 0) return new Tree(null, null, label % 4099);
        return new Tree(grow(depth - 1, 2 * label), label == 2900 ? null : grow(depth - 1, 2 * label + 1), 1);
    }

    static long paths(int across, int down) {
        return across == 0 || down == 0 ? 1 : paths(across - 1, down) + 3 * paths(across, down - 1);
    }

    static int steps(int n, int divisor) {
        return n < 3 ? n / divisor : steps(n - 1, divisor) + steps(n - 2, divisor) ^ steps(n - 3, divisor);
    }

    /** Looks like the others, but every call counts. */
    static int counted(int n) {
        calls++;
        return n < 2 ? n : counted(n - 1) + counted(n - 2);
    }

    static int endless(int n) {
        return endless(n + 1) + endless(n + 1);
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 1; round <= 1000; round++) {
            try {
                checksum = checksum * 31 + paths(round % 8, 5) + counted(round % 12);
                checksum += steps(round % 13, round % 333) + grow(round % 7, round).weigh();
            } catch (RuntimeException e) {
                StackTraceElement[] trace = e.getStackTrace();
                System.out.println(e.getClass() + " " + trace.length + " " + trace[0] + " " + trace[1]);
            }
        }
        for (int round = 0; round < 20; round++) {
            try {
                checksum += endless(round);
            } catch (StackOverflowError e) {
                checksum++;
            }
        }
        System.out.println(checksum + " " + calls);
    }
}
