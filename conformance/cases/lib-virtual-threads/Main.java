import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads and scoped values. They are reached by reflection, so that the case compiles on every JDK. */
public class Main {
    public static void main(String[] args) throws Exception {
        int version = Runtime.version().feature();
        lifeOf("platform", task -> {
            Thread thread = new Thread(task);
            thread.start();
            return thread;
        });
        if (version >= 21) {
            lifeOf("virtual", task -> (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task));
            manyTasks();
        }
        if (version >= 25) scopedValues();
    }

    interface Starter {
        Thread start(Runnable task) throws Exception;
    }

    static void lifeOf(String kind, Starter starter) throws Exception {
        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("inherited");
        Thread thread = starter.start(() -> {
            while (!Thread.interrupted()) LockSupport.park();
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                System.out.println(kind + " woke with " + inherited.get());
            }
        });
        while (thread.getState() != Thread.State.WAITING) Thread.yield();
        boolean seen = List.of(thread.getStackTrace()).toString().contains("Main.lambda");
        System.out.println(kind + " trace " + seen + ", listed " + Thread.getAllStackTraces().containsKey(thread));
        System.out.println(kind + " daemon " + thread.isDaemon() + ", group " + thread.getThreadGroup().getName());
        thread.interrupt();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.yield();
        thread.interrupt();
        thread.join();
        System.out.println(kind + " " + thread.getState() + " " + thread.isAlive());
    }

    static void manyTasks() throws Exception {
        var executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        var all = new CountDownLatch(200);
        List<Callable<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            tasks.add(() -> {
                all.countDown();
                all.await();
                return Thread.currentThread().getId();
            });
        }
        var ids = new ConcurrentSkipListSet<Long>();
        for (Future<Long> id : executor.invokeAll(tasks)) ids.add(id.get());
        executor.shutdown();
        System.out.println(ids.size() + " ids, main's among them " + ids.contains(Thread.currentThread().getId()));
    }

    static void scopedValues() throws Exception {
        Class<?> type = Class.forName("java.lang.ScopedValue");
        Object key = type.getMethod("newInstance").invoke(null);
        Method where = type.getMethod("where", type, Object.class);
        Method run = where.getReturnType().getMethod("run", Runnable.class);
        Method orElse = type.getMethod("orElse", Object.class);
        Runnable show = unchecked(() -> {
            System.gc();
            System.out.println("scoped " + orElse.invoke(key, "unbound"));
            return null;
        });
        run.invoke(where.invoke(null, key, "outer"), unchecked(() -> {
            show.run();
            run.invoke(where.invoke(null, key, "inner"), show);
            show.run();
            return null;
        }));
        show.run();
    }

    static Runnable unchecked(Callable<?> body) {
        return () -> {
            try {
                body.call();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }
}
