import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;
import java.lang.management.*;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Listeners hear of collections and of crossed thresholds. Only facts that hold on any VM are printed. */
public class Main {
    static final LinkedBlockingQueue<Notification> HEARD = new LinkedBlockingQueue<>();
    static Object kept;

    static void listen(Object bean) {
        ((NotificationEmitter) bean).addNotificationListener((notification, handback) -> HEARD.add(notification), null, null);
    }

    static CompositeData next(String type) throws InterruptedException {
        while (true) {
            Notification notification = HEARD.take();
            if (notification.getType().equals(type)) return (CompositeData) notification.getUserData();
        }
    }

    public static void main(String[] args) throws Exception {
        var pools = ManagementFactory.getMemoryPoolMXBeans();
        MemoryPoolMXBean old = pools.stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()).findFirst().get();
        System.out.println("outside the heap " + pools.stream().anyMatch(pool -> pool.getType() == MemoryType.NON_HEAP));

        ManagementFactory.getGarbageCollectorMXBeans().forEach(Main::listen);
        System.gc();
        GarbageCollectionNotificationInfo collection;
        do {
            collection = GarbageCollectionNotificationInfo.from(next(GarbageCollectionNotificationInfo.GARBAGE_COLLECTION_NOTIFICATION));
        } while (!collection.getGcCause().equals("System.gc()") || collection.getGcAction().contains("minor"));
        GcInfo info = collection.getGcInfo();
        System.out.println(collection.getGcAction() + " " + (info.getId() > 0 && info.getStartTime() <= info.getEndTime()));
        System.out.println("left " + (info.getMemoryUsageAfterGc().get(old.getName()).getUsed() > 0));

        listen(ManagementFactory.getMemoryMXBean());
        long threshold = old.getUsage().getUsed() + (8 << 20);
        old.setUsageThreshold(threshold);
        System.out.println("exceeded " + old.isUsageThresholdExceeded());
        kept = new byte[16 << 20];
        System.gc();
        var crossing = MemoryNotificationInfo.from(next(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED));
        System.out.println(crossing.getPoolName().equals(old.getName()) + " " + (crossing.getUsage().getUsed() >= threshold));
        old.setCollectionUsageThreshold(threshold);
        System.gc();
        System.out.println(MemoryNotificationInfo.from(next(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED)).getCount());
        System.out.println("exceeded " + old.isUsageThresholdExceeded() + " " + old.isCollectionUsageThresholdExceeded());
    }
}
