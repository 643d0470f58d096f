import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/** A program handles a signal, outlives its main thread, and runs its hooks when it is told to terminate. */
public class Main {
    public static void main(String[] args) throws Exception {
        Semaphore handled = new Semaphore(0);
        Signal user = new Signal("USR1");
        SignalHandler earlier = Signal.handle(user, signal -> {
            System.out.println(signal + " " + signal.getNumber() + " on " + Thread.currentThread().getName());
            handled.release();
        });
        System.out.println(earlier == SignalHandler.SIG_DFL);
        for (int i = 0; i < 2; i++) {
            Signal.raise(user);
            handled.acquire();
        }
        for (String name : new String[] {"QUIT", "KILL", "NONE"}) {
            try {
                Signal.handle(new Signal(name), SignalHandler.SIG_IGN);
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }

        Thread removed = new Thread(() -> System.out.println("a removed hook ran"));
        Runtime.getRuntime().addShutdownHook(removed);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        Runtime.getRuntime().removeShutdownHook(removed);

        Thread main = Thread.currentThread();
        main.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " threw " + e));
        new Thread(() -> {
            try {
                main.join();
                System.out.println(main.getState() + " " + main.getThreadGroup());
                Signal.raise(new Signal("TERM"));
                Thread.sleep(60_000);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }).start();
        throw new IllegalStateException("the end of main");
    }
}
