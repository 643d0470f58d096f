// Stresses looking up and using methods, fields and constructors; size is the number of uses of each.
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

public class Reflection {
    public static class Counter {
        public long total;

        public Counter(long total) {
            this.total = total;
        }

        public long add(int amount, String reason) {
            return total += amount + reason.length();
        }
    }

    public static long run(int size) throws ReflectiveOperationException {
        Constructor<Counter> constructor = Counter.class.getConstructor(long.class);
        Field total = Counter.class.getField("total");
        Method add = null;
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            if (n % 100 == 0) {
                add = Counter.class.getMethod("add", int.class, String.class);
            }
            Counter counter = constructor.newInstance(checksum);
            total.setLong(counter, total.getLong(counter) ^ n);
            checksum = (Long) add.invoke(counter, n, "why");
        }
        return checksum;
    }

    public static void main(String[] a) throws ReflectiveOperationException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
