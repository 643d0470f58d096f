// Stresses a monitor and a lock that four threads want at once; size is the number of rounds of each thread.
import java.util.concurrent.locks.ReentrantLock;

public class Contention {
    private final ReentrantLock lock = new ReentrantLock();
    private long underMonitor;
    private long underLock;

    private void work(int rounds) {
        for (int n = 0; n < rounds; n++) {
            synchronized (this) {
                underMonitor += n;
            }
            lock.lock();
            underLock += n % 7;
            lock.unlock();
        }
    }

    public static long run(int size) throws InterruptedException {
        Contention shared = new Contention();
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> shared.work(size));
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return shared.underMonitor * 31 + shared.underLock;
    }

    public static void main(String[] a) throws InterruptedException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
