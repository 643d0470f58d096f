// Native methods that compiled code does without a call behave as they do in the interpreter, also where they throw.
import java.lang.invoke.MethodHandles;
import java.lang.ref.PhantomReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;

public class Main {
    static final int ROUNDS = 12_000;

    static class Plain {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    protected static final class Sheep extends Plain implements Cloneable {
        final String name = "Dolly";
        long age;
        volatile double weight;
        volatile byte legs;
        volatile Object owner;
    }

    static class Asker {
        static Class<?> own() {
            return MethodHandles.lookup().lookupClass();
        }

        private static int secret() {
            return 7;
        }
    }

    static final Class<?>[] CLASSES = {
        Object.class, Plain.class, Sheep.class, Sheep[].class, int.class, int[].class, Map.Entry.class, ((Runnable) () -> {}).getClass(),
    };
    static int round;

    /** Prints how often each result came. */
    static void tally(String name, Callable<Object> action) {
        Map<String, Integer> results = new TreeMap<>();
        for (round = 0; round < ROUNDS; round++) {
            Object result;
            try {
                result = action.call();
            } catch (Exception e) {
                result = e.getClass().getName();
            }
            results.merge(String.valueOf(result), 1, Integer::sum);
        }
        System.out.println(name + " " + results);
    }

    static boolean isRare() {
        return round % 1000 == 999;
    }

    static int nest(Object lock, int depth) {
        synchronized (lock) {
            return depth == 0 ? 0 : nest(lock, depth - 1) + (Thread.holdsLock(lock) ? 1 : 0);
        }
    }

    public static void main(String[] args) throws Exception {
        tally("clone", () -> {
            Sheep sheep = new Sheep();
            sheep.age = round % 2;
            sheep.weight = -0.5;
            sheep.legs = (byte) 200;
            sheep.owner = sheep;
            Sheep copy = (Sheep) (isRare() ? new Plain() : sheep).copy();
            sheep.age = 9;
            return copy.name + copy.age + copy.weight + copy.legs + (copy.owner == sheep) + (copy == sheep);
        });
        tally("classes", () -> {
            Class<?> type = CLASSES[round % CLASSES.length];
            return type.getModifiers() + " " + type.getSuperclass() + " " + type.isHidden() + " " + Sheep.class.getModifiers();
        });
        tally("lengths", () -> Array.getLength(isRare() ? (round % 3 == 0 ? null : "text") : new long[round % 3]));
        tally("references", () -> {
            Object referent = new Object();
            WeakReference<Object> weak = new WeakReference<>(referent);
            PhantomReference<Object> phantom = new PhantomReference<>(referent, null);
            if (round % 2 == 0) {
                weak.clear();
                phantom.clear();
            }
            return weak.refersTo(referent) + " " + weak.refersTo(null) + " " + phantom.refersTo(referent);
        });
        tally("notify", () -> {
            Object lock = new Object(), other = isRare() ? new Object() : lock;
            int hash = round % 2 == 0 ? lock.hashCode() : 0;
            synchronized (lock) {
                other.notify();
                other.notifyAll();
                return hash == 0 || hash == System.identityHashCode(lock);
            }
        });
        tally("nesting", () -> {
            Object lock = new Object();
            return nest(lock, isRare() && round > 10_000 ? 4200 : round % 3) + " " + Thread.holdsLock(lock);
        });
        Method lookup = MethodHandles.class.getMethod("lookup"), secret = Asker.class.getDeclaredMethod("secret");
        tally("callers", () -> Asker.own() + " " + secret.invoke(null));
        tally("reflective callers", () -> ((MethodHandles.Lookup) lookup.invoke(null)).lookupClass());
        tally("clocks", () -> {
            long start = System.nanoTime();
            while (System.nanoTime() == start) {
                Thread.onSpinWait();
            }
            return System.nanoTime() > start && System.currentTimeMillis() > 0;
        });
        tally("infinities", () -> {
            double x = new double[] {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 1}[round % 4];
            return (x > Double.POSITIVE_INFINITY) + " " + (x >= Double.POSITIVE_INFINITY) + " " + !(Double.NEGATIVE_INFINITY > x);
        });
    }
}
