import java.lang.invoke.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

/**
 * Litmus tests (JLS 17.4, 17.5). Two threads sweep the same fresh cells, meeting every few so that their accesses
 * overlap, and each test counts the outcomes that the memory model forbids.
 */
public class Main {
    static final int CELLS = 20_000, ROUNDS = 6, STRIDE = 250;
    static final VarHandle X, Y;

    static final class Frozen {
        final long value;
        final int[] array;

        Frozen(int seed) {
            value = -1;
            array = new int[] {seed | 1};
        }
    }

    static final class Cell {
        volatile int a, b;
        volatile long wide;
        int x, y, first, second;
        volatile int[] published;
        Frozen raced;
    }

    static {
        try {
            X = MethodHandles.lookup().findVarHandle(Cell.class, "x", int.class);
            Y = MethodHandles.lookup().findVarHandle(Cell.class, "y", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void sweep(Cell[] cells, AtomicInteger arrivals, Consumer<Cell> actor) {
        for (int i = 0; i < cells.length; i++) {
            if (i % STRIDE == 0) {
                arrivals.incrementAndGet();
                // On a busy machine the other thread may be long in coming, and then overlap is not worth waiting for.
                for (int spins = 0; spins < 5_000 && arrivals.get() < 2 * (i / STRIDE + 1); spins++) Thread.onSpinWait();
            }
            actor.accept(cells[i]);
        }
    }

    static void litmus(String name, Consumer<Cell> one, Consumer<Cell> other, Predicate<Cell> forbidden) throws Exception {
        int count = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Cell[] cells = new Cell[CELLS];
            for (int i = 0; i < CELLS; i++) cells[i] = new Cell();
            AtomicInteger arrivals = new AtomicInteger();
            Thread thread = new Thread(() -> sweep(cells, arrivals, other));
            thread.start();
            sweep(cells, arrivals, one);
            thread.join();
            for (Cell cell : cells) if (forbidden.test(cell)) count++;
        }
        System.out.println(name + ": " + count + " forbidden");
    }

    /** A compiler that hoists the read out of the loop never ends. */
    static void visibility(String name, Predicate<Cell> isSet, Consumer<Cell> set) throws Exception {
        Cell cell = new Cell();
        Thread spinner = new Thread(() -> { while (!isSet.test(cell)) continue; });
        spinner.start();
        Thread.sleep(200);
        set.accept(cell);
        spinner.join();
        System.out.println(name + ": seen");
    }

    public static void main(String[] args) throws Exception {
        Predicate<Cell> neither = c -> c.first + c.second == 0, stale = c -> c.first == 1 && c.second == 0;
        litmus("volatile store then load", c -> { c.a = 1; c.first = c.b; }, c -> { c.b = 1; c.second = c.a; }, neither);
        litmus("full fence",
            c -> { c.x = 1; VarHandle.fullFence(); c.first = c.y; },
            c -> { c.y = 1; VarHandle.fullFence(); c.second = c.x; }, neither);
        litmus("volatile handles",
            c -> { X.setVolatile(c, 1); c.first = (int) Y.getVolatile(c); },
            c -> { Y.setVolatile(c, 1); c.second = (int) X.getVolatile(c); }, neither);
        // The early read of x must not stand in for the late one.
        litmus("volatile message", c -> { c.x = 1; c.a = 1; }, c -> { c.y = c.x; c.first = c.a; c.second = c.x; }, stale);
        litmus("released message",
            c -> { c.x = 1; Y.setRelease(c, 1); },
            c -> { c.second = c.x; c.first = (int) Y.getAcquire(c); c.second = c.x; }, stale);
        litmus("whole long", c -> c.wide = -1, c -> c.first = Long.bitCount(c.wide), c -> c.first % 64 != 0);
        litmus("safe publication",
            c -> { int[] array = new int[3]; array[2] = 1; c.published = array; },
            c -> { int[] seen = c.published; if (seen != null) { c.first = 1; c.second = seen[2]; } }, stale);
        litmus("final fields", c -> c.raced = new Frozen(c.x), c -> {
            Frozen seen = c.raced;
            if (seen != null) c.first = seen.value == -1 && seen.array != null && seen.array[0] != 0 ? 0 : 1;
        }, c -> c.first != 0);
        Consumer<Cell> increment = c -> { synchronized (c) { c.x++; } };
        litmus("monitor", increment, increment, c -> c.x != 2);
        Consumer<Cell> add = c -> X.getAndAdd(c, 1);
        litmus("atomic addition", add, add, c -> c.x != 2);

        visibility("volatile flag", c -> c.a != 0, c -> c.a = 1);
        visibility("opaque flag", c -> (int) X.getOpaque(c) != 0, c -> X.setOpaque(c, 1));
        visibility("locked flag", c -> { synchronized (c) { return c.x != 0; } }, increment);
    }
}
