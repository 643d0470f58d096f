import java.util.List;
import java.util.function.Function;

/** The message of a NullPointerException names the action and the expression that was null. */
public class Main {
    static Main shared;
    static int[][] grid = new int[3][];
    static int index = 1;
    Main next;
    long wide;
    Object[] items = new Object[2];

    static Main nothing(String a, Object[] b, StringBuilder c, List<String> d, long e) { return null; }
    static int parameter(long first, String second) { return second.length(); }
    static int reassigned(String text) { text = null; return text.length(); }
    int own(double first, int[] second) { return second.length; }
    int field() { return next.next.hashCode(); }
    static Main chain(int length) { Main head = new Main(); head.next = length == 0 ? null : chain(length - 1); return head; }

    static void show(Runnable action) {
        try {
            action.run();
            System.out.println("nothing thrown");
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) {
        show(() -> shared.wide = 1);
        show(() -> System.out.println(shared.wide));
        show(() -> shared.wide++);
        show(() -> grid[index][0] = 1);
        show(() -> grid[2][0]++);
        show(() -> grid[index + 1][0]++);
        show(() -> { byte[] bytes = null; System.out.println(bytes[0]); });
        show(() -> { double[] values = null; values[0] = 1; });
        show(() -> { Object[] values = null; values[0] = ""; });
        show(() -> { synchronized (shared) { index++; } });
        show(() -> { RuntimeException e = null; throw e; });
        show(() -> { throw null; });
        show(() -> nothing("", null, null, null, 1).toString());
        show(() -> nothing("", null, null, null, 1).next.toString());
        show(() -> new Main().items[1].toString());
        show(() -> ((String) new Main().items[0]).isEmpty());
        show(() -> (index > 0 ? shared : new Main()).toString());
        show(() -> chain(6).next.next.next.next.next.next.next.toString());
        show(() -> parameter(1, null));
        show(() -> reassigned(""));
        show(() -> new Main().own(1, null));
        show(() -> new Main().field());
        show(() -> { Integer boxed = null; index = boxed; });
        show(() -> { List<String> list = null; list.add(0, ""); });
        show(() -> { String text = null; switch (text) { case "a": index++; } });
        show(() -> { Function<String, Integer> length = String::length; length.apply(null); });
        show(() -> { throw new NullPointerException(); });
        show(() -> System.arraycopy(null, 0, grid, 0, 0));
        show(() -> "".concat(null));
    }
}
