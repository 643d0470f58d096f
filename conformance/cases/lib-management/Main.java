import java.lang.management.*;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import javax.management.ObjectName;

/** The management beans that benchmark harnesses read. Only facts that hold on any VM are printed. */
public class Main {
    static Object sink;

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("active " + Thread.activeCount());
        // The proxy of an annotation of the JDK is a boot class in a package that has no location.
        Runnable.class.getAnnotations();
        System.out.println("packages " + Arrays.asList(Package.getPackages()).contains(null));

        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println("pid " + (runtime.getPid() == ProcessHandle.current().pid()));
        System.out.println("arguments " + runtime.getInputArguments().contains("-Dcase=management"));
        System.out.println("started " + (runtime.getUptime() >= 0 && runtime.getStartTime() <= System.currentTimeMillis()));
        System.out.println("classes " + (ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 400));
        OperatingSystemMXBean system = ManagementFactory.getOperatingSystemMXBean();
        System.out.println(system.getName() + " " + (system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors()));
        System.out.println("memory " + (((com.sun.management.OperatingSystemMXBean) system).getTotalMemorySize() > 0));

        long before = collections();
        System.gc();
        System.out.println("collected " + (collections() > before));
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        MemoryUsage heap = memory.getHeapMemoryUsage();
        System.out.println("heap " + (0 < heap.getUsed() && heap.getCommitted() <= heap.getMax()));
        System.out.println("other " + (memory.getNonHeapMemoryUsage().getUsed() > 0));
        System.out.println("pools " + ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(
            pool -> pool.getType() == MemoryType.HEAP && pool.getPeakUsage().getUsed() > 0 && pool.getMemoryManagerNames().length > 0));

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 10_000; i++) sink = new byte[984];
        System.out.println("megabytes " + (threads.getCurrentThreadAllocatedBytes() - allocated) / 1_000_000);
        System.out.println("time " + (threads.getCurrentThreadCpuTime() > 0 && threads.getCurrentThreadUserTime() >= 0));

        Semaphore gate = new Semaphore(0);
        Thread waiter = new Thread(gate::acquireUninterruptibly, "waiter");
        int count = threads.getThreadCount();
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        ThreadInfo info = threads.getThreadInfo(waiter.getId(), 2);
        System.out.println(info.getThreadName() + " " + info.getThreadState() + " " + info.getLockInfo().getClassName());
        System.out.println(Arrays.stream(info.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        System.out.println("threads " + (threads.getThreadCount() > count && threads.getThreadCpuTime(waiter.getId()) >= 0));
        System.out.println("dumped " + Arrays.stream(threads.dumpAllThreads(false, false)).anyMatch(it -> it.getThreadName().equals("waiter")));
        gate.release();
        waiter.join();
        System.out.println(threads.getThreadInfo(waiter.getId()) + " " + threads.getThreadAllocatedBytes(new long[] {waiter.getId()})[0]);

        System.out.println(ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
    }
}
