// Stresses records' equals, hashCode and toString; size is the number of lookups.
import java.util.HashMap;
import java.util.Map;

public class Records {
    record Point(int x, int y) {}

    record Route(Point from, Point to, String name, double length) {}

    public static long run(int size) {
        Map<Route, Integer> uses = new HashMap<>();
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Route route = new Route(new Point(n % 13, n % 7), new Point(n % 5, 1), n % 2 == 0 ? "up" : "down", n % 3);
            checksum += uses.merge(route, 1, Integer::sum);
            if (n % 64 == 0) {
                checksum += route.toString().length();
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
