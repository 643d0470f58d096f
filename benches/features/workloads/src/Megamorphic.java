// Stresses virtual and interface calls that have many targets; size is the number of calls of each kind.
import java.util.function.IntUnaryOperator;

public class Megamorphic {
    abstract static class Step {
        abstract int apply(int x);
    }

    private static Step step(int kind) {
        return switch (kind) {
            case 0 -> new Step() { int apply(int x) { return x + 1; } };
            case 1 -> new Step() { int apply(int x) { return x * 3; } };
            case 2 -> new Step() { int apply(int x) { return x ^ 77; } };
            case 3 -> new Step() { int apply(int x) { return x - 9; } };
            case 4 -> new Step() { int apply(int x) { return ~x; } };
            case 5 -> new Step() { int apply(int x) { return x + (x >> 3); } };
            case 6 -> new Step() { int apply(int x) { return -x; } };
            default -> new Step() { int apply(int x) { return x | 4; } };
        };
    }

    public static long run(int size) {
        IntUnaryOperator[] operators = {
            x -> x + 5, x -> x * 7, x -> x ^ x >>> 9, x -> x - 3, x -> x + (x << 2), Math::abs, Integer::reverse, x -> ~x,
        };
        Step[] steps = new Step[64];
        for (int i = 0; i < steps.length; i++) {
            steps[i] = step(i * i / 3 % 8);
        }
        int value = 1;
        for (int n = 0; n < size; n++) {
            value = steps[n & 63].apply(value) + operators[n * 5 & 7].applyAsInt(n);
        }
        return value;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
