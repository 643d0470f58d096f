// Stresses calls through dynamic proxies; size is the number of calls.
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;

public class Proxies {
    interface Scale {
        long weigh(int amount, String unit);
    }

    private static Scale proxy(InvocationHandler handler) {
        return (Scale) Proxy.newProxyInstance(Scale.class.getClassLoader(), new Class<?>[] {Scale.class}, handler);
    }

    public static long run(int size) {
        Scale real = (amount, unit) -> 3L * amount + unit.length();
        Scale forwarding = proxy((self, method, arguments) -> method.invoke(real, arguments));
        Scale answering = proxy((self, method, arguments) -> (long) (Integer) arguments[0] + method.getName().length());
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            checksum = checksum * 31 + (n % 2 == 0 ? forwarding : answering).weigh(n, "kg");
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
