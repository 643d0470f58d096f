import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** 5,000 threads are alive at once, each with objects that only its stack holds, while the heap is collected. */
public class Main {
    static final int THREADS = 5_000;
    static Object sink;

    public static void main(String[] args) throws Exception {
        CountDownLatch started = new CountDownLatch(THREADS), released = new CountDownLatch(1);
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            threads[i] = new Thread(() -> {
                StringBuilder own = new StringBuilder().append(id);
                synchronized (own) {
                    started.countDown();
                    try {
                        released.await();
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                    sum.addAndGet(Long.parseLong(own.toString()));
                }
            });
            threads[i].start();
        }
        started.await();
        for (int i = 0; i < 20_000; i++) sink = new byte[5_000];
        System.gc();
        System.out.println("alive: " + Thread.activeCount());
        released.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println("sum: " + sum);
    }
}
