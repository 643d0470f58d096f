// Stresses handing items through blocking queues between three threads; size is the number of items.
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;

public class Queues {
    public static long run(int size) throws InterruptedException, ExecutionException {
        BlockingQueue<Integer> first = new ArrayBlockingQueue<>(256);
        BlockingQueue<Integer> second = new LinkedBlockingQueue<>();
        ExecutorService pool = Executors.newFixedThreadPool(2);
        pool.submit(() -> {
            for (int n = 0; n < size; n++) {
                second.put(first.take() * 3);
            }
            return null;
        });
        Future<Long> checksum = pool.submit(() -> {
            long sum = 0;
            for (int n = 0; n < size; n++) {
                sum = sum * 31 + second.take();
            }
            return sum;
        });
        pool.shutdown();
        for (int n = 0; n < size; n++) {
            first.put(n);
        }
        return checksum.get();
    }

    public static void main(String[] a) throws InterruptedException, ExecutionException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
