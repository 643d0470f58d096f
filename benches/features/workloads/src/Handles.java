// Stresses method handles, constant and not, plain and adapted; size is the number of calls of each.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

public class Handles {
    private static final MethodHandle MIX;

    static {
        try {
            MethodType type = MethodType.methodType(int.class, int.class, int.class);
            MIX = MethodHandles.lookup().findStatic(Handles.class, "mix", type);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int mix(int x, int y) {
        return x * 31 ^ y;
    }

    public static long run(int size) throws Throwable {
        MethodHandle bound = MethodHandles.insertArguments(MIX, 1, 9);
        MethodHandle[] adapted = {bound, MethodHandles.filterReturnValue(bound, bound), MethodHandles.identity(int.class)};
        int value = 0;
        for (int n = 0; n < size; n++) {
            value = (int) MIX.invokeExact(value, n);
            value += (int) adapted[n % 3].invokeExact(n);
            value += (int) (long) bound.invoke((short) n);
        }
        return value;
    }

    public static void main(String[] a) throws Throwable {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
