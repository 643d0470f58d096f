// Stresses reading and writing thread-local variables; size is the number of uses.
public class ThreadLocals {
    private static final ThreadLocal<long[]> TOTAL = ThreadLocal.withInitial(() -> new long[1]);
    private static final ThreadLocal<String> NAME = new ThreadLocal<>();

    public static long run(int size) {
        TOTAL.remove();
        for (int n = 0; n < size; n++) {
            NAME.set(n % 3 == 0 ? "third" : "one");
            TOTAL.get()[0] += NAME.get().length();
        }
        return TOTAL.get()[0];
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
