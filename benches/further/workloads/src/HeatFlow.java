// Stresses a five-point stencil over double[][] and a blur over flat ints; size is the number of time steps.
public class HeatFlow {
    private static final int SIDE = 200;

    private static void relax(double[][] from, double[][] to) {
        for (int y = 1; y < SIDE - 1; y++) {
            for (int x = 1; x < SIDE - 1; x++) {
                to[y][x] = 0.25 * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
            }
        }
    }

    private static double residual(double[][] a, double[][] b) {
        double most = 0;
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                most = Math.max(most, Math.abs(a[y][x] - b[y][x]));
            }
        }
        return most;
    }

    private static int blur(int[] from, int[] to, int width) {
        int total = 0;
        for (int i = width; i < from.length - width; i++) {
            to[i] = (from[i - width] + from[i + width] + from[i - 1] + from[i + 1] + 4 * from[i]) >> 3;
        }
        for (int shade : to) {
            total += shade;
        }
        return total;
    }

    public static long run(int size) {
        double[][][] plates = new double[2][SIDE][SIDE];
        int[][] images = new int[2][SIDE * SIDE];
        for (int i = 0; i < SIDE; i++) {
            plates[0][0][i] = plates[1][0][i] = 100;
            images[0][i] = images[1][i] = i * 1000;
        }
        long checksum = 0;
        for (int step = 0; step < size; step++) {
            relax(plates[step % 2], plates[1 - step % 2]);
            checksum = checksum * 31 + blur(images[step % 2], images[1 - step % 2], SIDE);
            if (step % 8 == 0) {
                checksum += Double.doubleToLongBits(residual(plates[0], plates[1]));
            }
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
