// Hot code sees a final field that reflection has just changed, and a call site's new target.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;

public class Main {
    static final class Settings {
        final String name;

        Settings(String name) {
            this.name = name;
        }
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static int revive(Field field) throws IllegalAccessException {
        Settings settings = new Settings("");
        field.set(settings, "revived");
        return settings.name.length();
    }

    static int call() throws Throwable {
        return (int) INVOKER.invokeExact();
    }

    public static void main(String[] args) throws Throwable {
        Field field = Settings.class.getDeclaredField("name");
        field.setAccessible(true);
        for (int target = 2; target <= 3; target++) {
            long lengths = 0, results = 0;
            for (int i = 0; i < 60_000; i++) {
                lengths += revive(field);
                results += call();
            }
            System.out.println(lengths + " " + results);
            SITE.setTarget(MethodHandles.constant(int.class, target));
        }
    }
}
