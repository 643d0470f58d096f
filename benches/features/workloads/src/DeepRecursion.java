// Stresses recursion that is thousands of frames deep, and allocates on its way; size is the number of descents.
public class DeepRecursion {
    record Link(int value, Link next) {}

    private static Link build(int depth, int value) {
        return depth == 0 ? null : new Link(value, build(depth - 1, value * 3 + 1));
    }

    private static long fold(Link link) {
        return link == null ? 0 : fold(link.next()) * 31 + link.value();
    }

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            checksum += fold(build(3000, n));
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
