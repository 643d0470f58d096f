import java.util.Arrays;
import java.util.SplittableRandom;

/** Runs the generated programs whose seeds are the arguments. */
public class Main {
    /** For each phase: how many calls it makes, and one in how many of its inputs is wild. */
    static final int[][] PHASES = {{6000, Integer.MAX_VALUE}, {5000, 2000}, {2000, 200}, {2000, 40}};

    public static void main(String[] seeds) throws Exception {
        for (String seed : seeds) {
            Program program = (Program) Class.forName("P" + seed).getDeclaredConstructor().newInstance();
            Env env = new Env(Long.parseLong(seed));
            try {
                env.vary(Integer.MAX_VALUE);
                System.out.println("program " + seed + ", long loop: " + program.runLong(env) + ", " + env.hash());
            } catch (RuntimeException e) {
                System.out.println("program " + seed + ", long loop: " + describe(e));
            }
            for (int phase = 0; phase < PHASES.length; phase++) {
                long hash = 0;
                int thrown = 0;
                for (int call = 0; call < PHASES[phase][0]; call++) {
                    if (call % 32 == 0 || env.isWild) {
                        hash = hash * 31 + env.hash();
                        env.refill(PHASES[phase][1]);
                    }
                    if (call % 64 == 0) {
                        hash = hash * 31 + env.rows.hash();
                        env.rows.reset();
                    }
                    env.vary(PHASES[phase][1]);
                    try {
                        hash = hash * 31 + program.run(env);
                    } catch (RuntimeException e) {
                        hash = hash * 31 + (thrown++ < 100 ? describe(e) : e.getClass().getName()).hashCode();
                    }
                    if (Thread.holdsLock(env.node) || env.kept != null && Thread.holdsLock(env.kept)) {
                        throw new IllegalMonitorStateException("program " + seed + " kept a lock");
                    }
                }
                System.out.println("program " + seed + ", phase " + phase + ": " + hash + ", " + thrown + " thrown");
            }
        }
    }

    static String describe(RuntimeException e) {
        StringBuilder text = new StringBuilder(e.toString());
        for (StackTraceElement frame : e.getStackTrace()) {
            text.append(frame.getMethodName()).append(frame.getLineNumber());
        }
        return text.toString();
    }
}

interface Program {
    long run(Env e);

    /** Called once, so that it is compiled while it runs. */
    long runLong(Env e);
}

/** A program's inputs, and the memory that it shares with its caller. Tame arrays have 12 elements or more. */
final class Env {
    static final long[] EDGES = {
        0, 1, -1, -7, 31, 32, 64, 128, -129, 65535, 65536, 1 << 30, Integer.MAX_VALUE, Integer.MAX_VALUE - 2,
        Integer.MIN_VALUE, Integer.MIN_VALUE + 2, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE,
    };
    static final double[] FLOATING_EDGES = {
        0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE,
        Float.MIN_VALUE, 0x1p31, -0x1p63, 0.49999999999999994, -2.5,
    };

    final SplittableRandom random;
    final Rows rows = new Rows();
    boolean isWild;

    int a, b, count, kind, from, to, row;
    long c;
    double d;
    boolean rare;
    int[] x, y;
    Node maybe;
    Object any;

    int[] ints;
    long[] longs;
    float[] floats;
    double[] doubles, others;
    byte[] bytes;
    char[] chars;
    short[] shorts;
    boolean[] flags;
    int[][] grid;
    Object[] objects;
    Node node, kept;
    Vec vec;
    int total;
    volatile int signal;

    Env(long seed) {
        random = new SplittableRandom(seed);
        refill(Integer.MAX_VALUE);
    }

    private boolean wild(int odds) {
        boolean wild = odds != Integer.MAX_VALUE && random.nextInt(odds) == 0;
        isWild |= wild;
        return wild;
    }

    private long edge() {
        return EDGES[random.nextInt(EDGES.length)];
    }

    /** A speculation is dropped at its first failure, so only a near miss can show that it is off by one. */
    private int near(int bound) {
        return random.nextInt(8) == 0 ? (int) edge() : bound + random.nextInt(-1, 2);
    }

    private int length(int odds) {
        if (!wild(odds)) {
            return random.nextInt(12, 22);
        }
        return random.nextBoolean() ? random.nextInt(40) : random.nextInt(8, 12);
    }

    /** Chooses the inputs of one call. */
    void vary(int odds) {
        long bits = random.nextLong();
        a = wild(odds) ? (int) edge() : (int) bits & 7;
        b = wild(odds) ? (int) edge() : 1 + (int) (bits >>> 56);
        c = wild(odds) ? edge() : bits >> 20;
        d = wild(odds) ? FLOATING_EDGES[random.nextInt(FLOATING_EDGES.length)] : (short) (bits >> 8) / 7.0;
        count = wild(odds) ? random.nextInt(30) - 4 : 5 + ((int) bits >> 3 & 3);
        kind = wild(odds) ? random.nextInt(5) : 0;
        rare = wild(odds);
        from = wild(odds) ? near(0) : 8 + ((int) bits >> 5 & 3);
        to = wild(odds) ? near(Rows.LENGTH) : 80 + ((int) bits >> 7 & 15);
        row = (int) bits >> 11 & 1;
        maybe = wild(odds) ? null : node;
        any = wild(odds) ? (bits < 0 ? vec : null) : node;
        if (wild(odds)) {
            y = bits < 0 ? x : (bits & 64) == 0 ? grid[1] : null;
        }
    }

    void refill(int odds) {
        isWild = false;
        x = new int[length(odds)];
        y = random.nextInt(4) == 0 ? x : new int[length(odds)];
        longs = new long[length(odds)];
        floats = new float[length(odds)];
        doubles = new double[length(odds)];
        others = wild(odds) ? doubles : doubles.clone();
        bytes = new byte[length(odds)];
        chars = new char[length(odds)];
        shorts = new short[length(odds)];
        flags = new boolean[length(odds)];
        for (int i = 0; i < 12; i++) {
            long bits = wild(odds) ? edge() : random.nextLong();
            if (i < x.length) x[i] = (int) bits;
            if (i < y.length) y[i] = (int) (bits >> 54);
            if (i < longs.length) longs[i] = bits;
            if (i < floats.length) floats[i] = (short) bits / 3f;
            if (i < doubles.length) doubles[i] = wild(odds) ? FLOATING_EDGES[i] : (int) bits / 1e3;
            if (i < bytes.length) bytes[i] = (byte) bits;
            if (i < chars.length) chars[i] = (char) bits;
            if (i < shorts.length) shorts[i] = (short) (bits >> 16);
            if (i < flags.length) flags[i] = bits < 0;
        }
        ints = x.clone();
        grid = new int[][] {ints, x.clone(), wild(odds) ? x : y.clone(), new int[length(odds)]};
        objects = wild(odds) ? new Vec[12] : new Object[12];
        node = new Node(random.nextInt());
        vec = new Vec(random.nextInt(), 0.5);
    }

    long hash() {
        int[] parts = {
            Arrays.hashCode(x), Arrays.hashCode(y), Arrays.hashCode(longs), Arrays.hashCode(floats),
            Arrays.hashCode(doubles), Arrays.hashCode(others), Arrays.hashCode(bytes), Arrays.hashCode(chars),
            Arrays.hashCode(shorts), Arrays.hashCode(flags), Arrays.deepHashCode(grid), Arrays.hashCode(objects),
            node.hashCode(), kept == null ? 0 : kept.hashCode(), vec.hashCode(), total, signal,
        };
        return Arrays.hashCode(parts);
    }
}

/** Two arrays of each type, long enough for a loop over them to be vectorised. */
final class Rows {
    static final int LENGTH = 104;
    private static final Rows INITIAL = new Rows();

    static {
        SplittableRandom random = new SplittableRandom(0);
        for (int row = 0; row < 2; row++) {
            for (int i = 0; i < LENGTH; i++) {
                long bits = i % 5 == 0 ? Env.EDGES[i / 5 % Env.EDGES.length] : random.nextLong();
                INITIAL.longs[row][i] = bits;
                INITIAL.ints[row][i] = (int) bits;
                INITIAL.shorts[row][i] = (short) bits;
                INITIAL.chars[row][i] = (char) bits;
                INITIAL.bytes[row][i] = (byte) bits;
                INITIAL.doubles[row][i] = (short) bits / 1e4;
                INITIAL.floats[row][i] = (short) bits / 1e4f;
            }
        }
    }

    final long[][] longs = new long[2][LENGTH];
    final int[][] ints = new int[2][LENGTH];
    final short[][] shorts = new short[2][LENGTH];
    final char[][] chars = new char[2][LENGTH];
    final byte[][] bytes = new byte[2][LENGTH];
    final double[][] doubles = new double[2][LENGTH];
    final float[][] floats = new float[2][LENGTH];
    private final Object[][] all = {longs, ints, shorts, chars, bytes, doubles, floats};

    void reset() {
        for (int type = 0; type < all.length; type++) {
            for (int row = 0; row < 2; row++) {
                System.arraycopy(INITIAL.all[type][row], 0, all[type][row], 0, LENGTH);
            }
        }
    }

    int hash() {
        return Arrays.deepHashCode(all);
    }
}

/** A mutable object with a field of every width. */
class Node {
    int value;
    long wide;
    double real;
    byte tiny;
    char letter;
    boolean flag;
    Node next;

    Node(int value) {
        this.value = value;
    }

    Node(int value, Node next) {
        this(value);
        this.next = next;
    }

    Node nextOrThis() {
        return next == null ? this : next;
    }

    int weight() {
        return value;
    }

    synchronized int add(int amount) {
        return value += amount;
    }

    synchronized int divide(int divisor) {
        return value /= divisor;
    }

    @Override
    public int hashCode() {
        int own = value + Long.hashCode(wide) * 3 + Double.hashCode(real) * 5 + tiny * 7 + letter * 11;
        return own + (flag ? 13 : 0) + (next == null ? 0 : next == this ? 17 : next.value * 19);
    }
}

final class Heavy extends Node {
    final int extra;

    Heavy(int value, int extra) {
        super(value);
        this.extra = extra;
    }

    @Override
    int weight() {
        return value * extra;
    }
}

/** An immutable object. */
final class Vec {
    final int x;
    final double y;

    Vec(int x, double y) {
        this.x = x;
        this.y = y;
    }

    Vec plus(Vec other) {
        return new Vec(x + other.x, y + other.y);
    }

    @Override
    public int hashCode() {
        return x * 31 + Double.hashCode(y);
    }
}

final class Failure extends RuntimeException {
    final transient Node payload;

    Failure(Node payload) {
        super(null, null, false, false);
        this.payload = payload;
    }
}
