// Hot code sees a final field that reflection has just changed, or that a constructor sets out of line, and a call
// site's new target.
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

    record Label(String text, int number) {
        /** The flags keep this from being inlined. */
        Label(int number) {
            this("counted", number);
        }
    }

    static Label kept;

    /** The second object is allocated before the loop that computes its argument, and constructed after it. */
    static int construct(int[] numbers) {
        kept = new Label("plain", 1);
        Label label = new Label(sum(numbers));
        return (label.text == null ? 1 : 0) + (label.number == 0 ? 2 : 0);
    }

    static int sum(int[] numbers) {
        int sum = 1;
        for (int number : numbers) sum += number;
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Field field = Settings.class.getDeclaredField("name");
        field.setAccessible(true);
        for (int target = 2; target <= 3; target++) {
            long lengths = 0, results = 0, blanks = 0;
            for (int i = 0; i < 60_000; i++) {
                lengths += revive(field);
                results += call();
                blanks += construct(new int[20]);
            }
            System.out.println(lengths + " " + results + " " + blanks);
            SITE.setTarget(MethodHandles.constant(int.class, target));
        }
    }
}
