// Slow because each step's point is kept in a field, and so has to be allocated.
public class Walk {
    record Point(long x, long y) {}

    static Point latest = new Point(0, 0);

    static void walk(int steps) {
        for (int i = 0; i < steps; i++) {
            latest = new Point(latest.x() + 1, latest.y() + i);
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 20_000; round++) {
            walk(10_000);
        }
        System.out.println(latest.x() + latest.y());
    }
}
