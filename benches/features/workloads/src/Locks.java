// Stresses monitors and locks that are never contended; size is the number of rounds.
import java.util.Hashtable;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

public class Locks {
    private static final Lock[] LOCKS = {new ReentrantLock(), new ReentrantReadWriteLock().readLock()};
    private static final Hashtable<Integer, Integer> TABLE = new Hashtable<>();
    private static final StringBuffer TEXT = new StringBuffer();

    public static long run(int size) {
        long checksum = 0;
        for (int n = 0; n < size; n++) {
            Lock lock = LOCKS[n & 1];
            lock.lock();
            try {
                TABLE.put(n & 31, n & 127);
                TEXT.setLength(0);
                synchronized (TEXT) {
                    checksum += TEXT.append('x').length() + TABLE.get(n & 31);
                }
            } finally {
                lock.unlock();
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
