/** Each method shows one rule of translation. */
class Samples {
    int field;
    boolean flag;

    static long parametersTakeOneRegisterEach(long a, double b, int c) {
        return a + (long) b + c;
    }

    static int resultsGoStraightToLocals(int a, int b) {
        int c, d;
        c = d = a + b;
        c += 5;
        return 3 * c - d;
    }

    static int pendingOperandsSurviveStores(int[] array, int i) {
        array[i++] = i;
        return i + (i = 7);
    }

    static long onlySomeConstantsAreImmediates(long a, float b) {
        return (1 - a) / 0 + a % 10 + 0x1_0000_0000L + (long) (b * 2);
    }

    static int comparisonsFuse(long a, double b, Object c) {
        if (5 < a) return 1;
        if (b < 1) return 2;
        if (!(b >= 1)) return 3;
        return c == null ? 4 : 5;
    }

    static int loopsHaveHeaders(int[] array) {
        int sum = 0;
        for (int element : array) sum += element;
        return sum;
    }

    static void aLoopAtTheStartIsJumpedInto(int n) {
        while (n > 0) n--;
    }

    static int operandsSpillAtBranches(int a, int b) {
        return Math.addExact(a, b > 0 ? b : 1);
    }

    static int switches(int key) {
        switch (key) {
            case 1: key++;
            case 1000: return key;
            default: return -1;
        }
    }

    boolean resultsInRangeAreNotNarrowed(int a, boolean b) {
        if (a == 0) return flag;
        if (a == 1) return b;
        return a < field;
    }

    static double libraryMethodsBecomeOperations(double a, int b) {
        return Math.sqrt(a) + Math.max(0, b) + Math.sin(a) + Math.max(a, a);
    }

    static int handlersCoverOnlyWhatCanThrow(int a, int b) {
        try {
            a = a / 2;
        } catch (ArithmeticException unreachable) {
            return -1;
        }
        try {
            a = a / b;
            b++;
        } catch (ArithmeticException e) {
            return a;
        }
        return b;
    }

    synchronized int synchronizedMethodsUnlockOutsideHandlers(Samples other) {
        try {
            if (other.flag) return 1;
            return other.field;
        } catch (NullPointerException e) {
            return field;
        }
    }

    static synchronized void staticMethodsLockTheirClass() {}

    void aHandlerThatCoversItselfIsALoop(Object lock) {
        synchronized (lock) {
            field++;
        }
    }

    static Object objectsArraysAndCallSites(Object a, int n) {
        Object[][] grid = new Object[n][2];
        grid[0] = new Object[] {new int[n], new Samples(), (String) a + n, "" + (a instanceof int[])};
        return grid;
    }
}
