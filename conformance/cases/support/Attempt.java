// Prints what a step returns, or the classes of what it throws. -Dmessages=true adds their messages.
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.Callable;

final class Attempt {
    static void of(String label, Callable<Object> step) {
        String outcome;
        try {
            outcome = String.valueOf(step.call());
        } catch (Throwable thrown) {
            outcome = "threw " + describe(thrown instanceof InvocationTargetException ? thrown.getCause() : thrown);
        }
        System.out.println(label + ": " + outcome);
    }

    private static String describe(Throwable thrown) {
        String own = Boolean.getBoolean("messages") ? thrown.toString() : thrown.getClass().getName();
        return thrown.getCause() == null ? own : own + " from " + describe(thrown.getCause());
    }
}
