// Stresses starting and joining threads; size is the number of threads.
public class ThreadStarts {
    public static long run(int size) throws InterruptedException {
        long[] checksum = new long[1];
        for (int n = 0; n < size; n++) {
            int number = n;
            Thread thread = new Thread(() -> checksum[0] = checksum[0] * 31 + number);
            thread.start();
            thread.join();
        }
        return checksum[0];
    }

    public static void main(String[] a) throws InterruptedException {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
