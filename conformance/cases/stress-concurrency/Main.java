import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.zip.*;

/** Threads lock, hash, intern, compress, start and end while others collect and sample their stacks. */
public class Main {
    static final int WORKERS = 6, ROUNDS = 3000;
    static final AtomicReferenceArray<int[]> LOCKS = new AtomicReferenceArray<>(32);
    static final Map<String, LongAdder> COUNTS = new ConcurrentHashMap<>();
    static final BlockingQueue<int[]> QUEUE = new ArrayBlockingQueue<>(4);
    static final ReentrantReadWriteLock GUARD = new ReentrantReadWriteLock();
    static final ReferenceQueue<Object> CLEARED = new ReferenceQueue<>();
    static final AtomicLong FAULTS = new AtomicLong(), CHILDREN = new AtomicLong();
    static long guarded;
    static volatile boolean done;

    static void check(boolean holds) { if (!holds) FAULTS.incrementAndGet(); }

    static void round(Random random, int round) throws Exception {
        int slot = random.nextInt(LOCKS.length());
        if (round % 5 == 0 || LOCKS.get(slot) == null) LOCKS.set(slot, new int[1]);
        int[] lock = LOCKS.get(slot);
        int hash = round % 3 == 0 ? lock.hashCode() : 0;
        synchronized (lock) {
            int before = lock[0]++;
            Object[] garbage = new Object[round % 97 == 0 ? 80_000 : 50];
            Arrays.fill(garbage, 0, 50, new StringBuilder().append(round));
            if (round % 64 == 0) Thread.yield();
            check(lock[0] == before + 1 && garbage[49].toString().equals(Integer.toString(round)));
            if (round % 200 == 0) lock.wait(1);
            lock.notify();
        }
        check(hash == 0 || hash == lock.hashCode());

        String key = ("key" + random.nextInt(50)).intern();
        check(key == new String(key).intern());
        COUNTS.computeIfAbsent(key, k -> new LongAdder()).increment();
        check(new WeakReference<>(key, CLEARED).get() == key);
        GUARD.writeLock().lock();
        guarded++;
        GUARD.writeLock().unlock();
        QUEUE.put(new int[] {round});

        if (round % 100 == 0) {
            byte[] plain = new byte[5000], packed = new byte[6000], again = new byte[5000];
            random.nextBytes(plain);
            Deflater deflater = new Deflater();
            deflater.setInput(plain);
            deflater.finish();
            Inflater inflater = new Inflater();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            check(inflater.inflate(again) == 5000 && Arrays.equals(plain, again));

            Thread child = new Thread(() -> {
                LockSupport.park();
                try { Thread.sleep(60_000); } catch (InterruptedException e) { CHILDREN.incrementAndGet(); }
            });
            child.start();
            LockSupport.unpark(child);
            child.interrupt();
            child.join();
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newCachedThreadPool();
        Future<?> observer = pool.submit(() -> {
            while (!done) {
                Thread.getAllStackTraces();
                System.gc();
                Thread.sleep(20);
            }
            return null;
        });
        List<Future<?>> workers = new ArrayList<>();
        for (int seed = 0; seed < WORKERS; seed++) {
            Random random = new Random(seed);
            workers.add(pool.submit(() -> {
                for (int round = 0; round < ROUNDS; round++) round(random, round);
                return null;
            }));
        }
        long sum = 0;
        for (int i = 0; i < WORKERS * ROUNDS; i++) sum += QUEUE.take()[0];
        for (Future<?> worker : workers) worker.get();
        done = true;
        observer.get();
        pool.shutdown();
        System.out.println(sum + " " + guarded + " " + CHILDREN + " faults " + FAULTS);
        System.out.println(new TreeMap<>(COUNTS));
    }
}
