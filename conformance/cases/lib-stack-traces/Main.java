import java.lang.StackWalker.Option;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Stack traces of exceptions and of other threads, and StackWalker. */
public class Main {
    static class Custom extends IllegalStateException {
        Custom() { this("made"); }
        Custom(String message) { super(message); }
        @Override public Throwable fillInStackTrace() { return super.fillInStackTrace(); }
    }

    static class Callee {
        static Class<?> caller() { return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    }

    static <T> T below(int depth, Supplier<T> action) { return depth == 0 ? action.get() : below(depth - 1, action); }

    public static void walk() {
        StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).forEach(frame -> System.out.println(
            frame + " " + frame.getByteCodeIndex() + " " + frame.getMethodType() + " " + frame.getDeclaringClass()));
        StackWalker.getInstance(Set.of(Option.SHOW_REFLECT_FRAMES, Option.RETAIN_CLASS_REFERENCE)).forEach(frame -> System.out.println(
            frame.getMethodName() + frame.getDescriptor() + " " + frame.getLineNumber() + " " + frame.isNativeMethod()));
    }

    public static void main(String[] args) throws Exception {
        below(2, Custom::new).printStackTrace(System.out);
        System.out.println(below(2000, Error::new).getStackTrace().length);
        try {
            Integer.parseInt("x");
        } catch (NumberFormatException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(top + " " + top.getModuleName() + " " + top.getModuleVersion() + " " + top.getClassLoaderName());
            System.out.println(e.getStackTrace()[3].getClassLoaderName());
        }

        Main.class.getMethod("walk").invoke(null);
        System.out.println(Callee.caller());
        long deep = below(500, () -> StackWalker.getInstance().walk(frames -> frames.count()));
        long hidden = below(0, () -> StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES).walk(frames -> frames.count()));
        System.out.println(deep + " " + hidden);

        CountDownLatch done = new CountDownLatch(1);
        Thread parked = new Thread() {
            @Override public void run() { while (done.getCount() > 0) LockSupport.park(); }
        };
        System.out.println(parked.getStackTrace().length);
        parked.start();
        while (parked.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println(Arrays.toString(parked.getStackTrace()));
        System.out.println(Thread.getAllStackTraces().get(parked).length);
        System.out.println(Arrays.toString(Thread.currentThread().getStackTrace()));
        done.countDown();
        LockSupport.unpark(parked);
        parked.join();
        System.out.println(parked.getStackTrace().length + " " + parked.getState());
    }
}
