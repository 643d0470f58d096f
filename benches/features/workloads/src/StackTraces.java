// Stresses reading stack traces, whole and through a StackWalker; size is the number of traces.
public class StackTraces {
    private static int descend(int depth, boolean walks) {
        if (depth > 0) {
            return descend(depth - 1, walks) + 1;
        }
        if (walks) {
            return StackWalker.getInstance().walk(frames -> frames.limit(5).mapToInt(it -> it.getLineNumber()).sum());
        }
        return new Throwable().getStackTrace()[3].getMethodName().length();
    }

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            checksum = checksum * 31 + descend(5 + n % 20, n % 2 == 0);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
