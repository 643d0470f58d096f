// Stresses atomic variables that one thread uses; size is the number of updates of each.
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

public class Atomics {
    private static final AtomicLong TOTAL = new AtomicLong();
    private static final AtomicReference<Integer> LATEST = new AtomicReference<>();

    public static long run(int size) {
        AtomicIntegerArray counts = new AtomicIntegerArray(100);
        LongAdder adder = new LongAdder();
        TOTAL.set(0);
        LATEST.set(0);
        for (int n = 0; n < size; n++) {
            TOTAL.addAndGet(counts.incrementAndGet(n % 100));
            adder.add(LATEST.updateAndGet(value -> value + 1 & 63));
        }
        return TOTAL.get() * 31 + adder.sum();
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
