// Checks that fail often reach the right handler, and any handler that looks at its exception finds a new one.
import java.util.function.IntUnaryOperator;

public class Main {
    static final Object[] OBJECTS = {"text", null, 1, "more"};
    static final int[] NUMBERS = {1, 2, 3};
    static Throwable last;
    static int repeats, cleanUps;

    static int risky(int n) {
        return ((String) OBJECTS[n & 3]).length() + NUMBERS[n % 5] + 100 / (n % 7);
    }

    /** Counts the exceptions that are not new. */
    static int look(RuntimeException e) {
        repeats += e == last ? 1 : 0;
        last = e;
        return e.getMessage().length() + e.getStackTrace()[0].getLineNumber();
    }

    static int ignored(int n) {
        try {
            return risky(n);
        } catch (NullPointerException e) {
            return -1;
        } catch (ClassCastException | ArithmeticException e) {
            return -2;
        } catch (IndexOutOfBoundsException e) {
            return -3;
        }
    }

    static int partlyIgnored(int n) {
        try {
            return risky(n);
        } catch (ArithmeticException e) {
            return -1;
        } catch (RuntimeException e) {
            return n % 64 == 1 ? look(e) : -2;
        }
    }

    static int passedOn(int n) {
        try {
            synchronized (NUMBERS) {
                try {
                    return risky(n);
                } catch (ClassCastException e) {
                    return NUMBERS[n % 9];
                } finally {
                    cleanUps++;
                }
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return look(e);
        } catch (RuntimeException e) {
            return -1;
        }
    }

    public static void main(String[] args) {
        for (IntUnaryOperator test : new IntUnaryOperator[] {Main::ignored, Main::partlyIgnored, Main::passedOn}) {
            long sum = 0;
            for (int n = 0; n < 20_000; n++) {
                sum = sum * 31 + test.applyAsInt(n);
            }
            System.out.println(sum + " " + repeats + " " + cleanUps + " " + Thread.holdsLock(NUMBERS));
        }
    }
}
