import java.lang.management.*;
import java.util.Arrays;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;

/** What ThreadMXBean says of locks: who holds them, who waits for them, how often, and which waits never end. */
public class Main {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();

    static class Left {}
    static class Right {}

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static ThreadInfo info(Thread thread) {
        return BEAN.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
    }

    static void awaitLock(Thread thread, String kind) {
        while (!String.valueOf(BEAN.getThreadInfo(thread.getId()).getLockName()).contains(kind)) Thread.yield();
    }

    static void show(Thread thread) {
        ThreadInfo info = info(thread);
        System.out.println(info.getThreadName() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName()
            + " of " + info.getLockOwnerName());
        System.out.println("  holds " + Arrays.stream(info.getLockedMonitors()).map(LockInfo::getClassName).sorted().toList()
            + Arrays.stream(info.getLockedSynchronizers()).map(LockInfo::getClassName).toList());
    }

    static void showDeadlocks() {
        for (long[] ids : new long[][] {BEAN.findMonitorDeadlockedThreads(), BEAN.findDeadlockedThreads()}) {
            System.out.println(ids == null ? null : Arrays.stream(BEAN.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList());
        }
    }

    static void lockBoth(Object first, Object second, Phaser both) {
        synchronized (first) {
            both.arriveAndAwaitAdvance();
            synchronized (second) { System.out.println("unreachable"); }
        }
    }

    public static void main(String[] args) throws Exception {
        BEAN.setThreadContentionMonitoringEnabled(true);
        Left left = new Left();
        Right right = new Right();
        Thread waiter = start("waiter", () -> {
            synchronized (left) {
                synchronized (right) {
                    try { while (true) right.wait(); } catch (InterruptedException e) { return; }
                }
            }
        });
        awaitLock(waiter, "Right");
        Thread blocked = start("blocked", () -> { synchronized (left) { System.out.println("entered"); } });
        awaitLock(blocked, "Left");
        Thread.sleep(30);
        show(waiter);
        show(blocked);
        System.out.println("counts " + info(waiter).getWaitedCount() + " " + info(blocked).getBlockedCount());
        System.out.println("times " + (info(waiter).getWaitedTime() >= 20) + " " + (info(blocked).getBlockedTime() >= 20));
        BEAN.setThreadContentionMonitoringEnabled(false);
        System.out.println("untimed " + info(waiter).getWaitedTime());
        showDeadlocks();
        waiter.interrupt();
        blocked.join();

        ReentrantLock lock = new ReentrantLock();
        Phaser mixed = new Phaser(2);
        Thread parker = start("parker", () -> { synchronized (left) { mixed.arriveAndAwaitAdvance(); lock.lock(); } });
        Thread owner = start("owner", () -> { lock.lock(); mixed.arriveAndAwaitAdvance(); synchronized (left) { lock.unlock(); } });
        awaitLock(parker, "ReentrantLock");
        awaitLock(owner, "Left");
        show(parker);
        show(owner);
        showDeadlocks();

        Left other = new Left();
        Phaser plain = new Phaser(2);
        Thread one = start("one", () -> lockBoth(other, right, plain));
        Thread two = start("two", () -> lockBoth(right, other, plain));
        awaitLock(one, "Right");
        awaitLock(two, "Left");
        showDeadlocks();
    }
}
