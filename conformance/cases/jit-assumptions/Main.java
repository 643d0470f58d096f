// What a running loop has taken for granted ends during one of its calls, in each of the ways that a program has.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;

public class Main {
    interface Change { void make() throws Throwable; }

    static final int STEPS = 160_000;
    static Change change;

    /** The flags keep this from being inlined, so its caller does not know when it acts. */
    static void disturb(int step) throws Throwable {
        if (step == STEPS - 1000) change.make();
    }

    static int assigned = 1, reflected = 2, handled = 3, invoked = 4;

    static long statics() throws Throwable {
        long sum = 0;
        for (int step = 0; step < STEPS; step++) {
            disturb(step);
            sum += assigned + 10 * reflected + 100 * handled + 1000 * invoked;
        }
        return sum;
    }

    static class Table {
        final int[] cells;
        Table(int size) { cells = new int[size]; }
    }

    static final Table TABLE = new Table(8);

    static long finals() throws Throwable {
        long sum = 0;
        for (int step = 0; step < STEPS; step++) {
            disturb(step);
            sum += TABLE.cells.length;
        }
        return sum;
    }

    static class Cell {
        Cell next;
        int weight() { return 1; }
    }

    static class Heavy extends Cell {
        static Object make() { return new Heavy(); }
        int weight() { return 1000; }
    }

    static Cell first = new Cell();

    static long chain() throws Throwable {
        long sum = 0;
        for (int step = 0; step < STEPS / 2; step++) {
            disturb(2 * step);
            for (Cell cell = first; cell != null; cell = cell.next) sum += cell.weight();
        }
        return sum;
    }

    static class Item {}

    static class Special extends Item {
        static Object array() { return new Special[1]; }
    }

    static Item[] shelf = new Item[1];

    static long stores() throws Throwable {
        int step = 0;
        try {
            for (Item item = new Item(); step < STEPS; step++) {
                disturb(step);
                shelf[0] = item;
            }
        } catch (ArrayStoreException e) {
            return -step;
        }
        return step;
    }

    static class Hook {
        int pulls;
        void pull() { pulls++; }
    }

    static class LateHook extends Hook {
        static Object make() { return new LateHook(); }
    }

    static final class Puller {
        void pull(Hook hook) { hook.pull(); }
    }

    static Hook hook = new Hook();
    static Puller puller = new Puller();

    /** The first check after the change is in the inlined method, right after the null check of its receiver. */
    static void pulls() throws Throwable {
        for (int step = 0; step < STEPS; step++) {
            disturb(step);
            Hook pulled = hook;
            Puller receiver = puller;
            pulled.pulls++;
            receiver.pull(pulled);
        }
    }

    static final MutableCallSite SWITCH = new MutableCallSite(MethodHandles.constant(boolean.class, true));
    static final MethodHandle IS_ON = SWITCH.dynamicInvoker();
    static int spins;

    /** Nothing in this loop is a call or is volatile, once it is compiled. */
    static void spin() {
        try {
            while ((boolean) IS_ON.invokeExact()) spins++;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Change[] changes = {
            () -> assigned = 5,
            () -> Main.class.getDeclaredField("reflected").setInt(null, 6),
            () -> lookup.findStaticVarHandle(Main.class, "handled", int.class).set(7),
            () -> lookup.findStaticSetter(Main.class, "invoked", int.class).invoke(8),
        };
        for (Change next : changes) {
            change = next;
            System.out.println("statics: " + statics());
        }

        change = () -> {
            Field cells = Table.class.getDeclaredField("cells");
            cells.setAccessible(true);
            cells.set(TABLE, new int[100]);
        };
        System.out.println("final field: " + finals());

        first.next = new Cell();
        change = () -> first.next.next = (Cell) Heavy.make();
        System.out.println("override: " + chain());

        change = () -> shelf = (Item[]) Special.array();
        System.out.println("array of a subclass: " + stores());

        change = () -> {
            LateHook.make();
            puller = null;
        };
        try {
            pulls();
        } catch (NullPointerException e) {
            System.out.println("null receiver: " + hook.pulls);
        }

        Thread spinner = new Thread(Main::spin);
        spinner.start();
        Thread.sleep(300);
        SWITCH.setTarget(MethodHandles.constant(boolean.class, false));
        MutableCallSite.syncAll(new MutableCallSite[] {SWITCH});
        spinner.join();
        System.out.println("call site: seen by another thread");
    }
}
