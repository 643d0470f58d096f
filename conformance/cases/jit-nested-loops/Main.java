// Inner loops that may be run ahead of their turn give the same sums, and throw after the same stores.
import java.util.Arrays;

public class Main {
    static void multiply(double[] row, double[][] matrix, double[] result) {
        for (int column = 0; column < result.length; column++) {
            double sum = 0;
            for (int k = 0; k < row.length; k++) sum += row[k] * matrix[k][column];
            result[column] = sum;
        }
    }

    static void settle(int[] steps, double rate) {
        for (int i = 0; i < steps.length; i++) {
            double x = 1 + i % 7;
            int count = 0;
            while (count < 90 && x < 1e3) {
                x = x * rate + 0.25;
                count++;
            }
            steps[i] = count;
        }
    }

    static double[] ramp(int length, int seed) {
        double[] values = new double[length];
        for (int i = 0; i < length; i++) values[i] = 1.0 / (i * 7 + seed + 1);
        return values;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < 400; round++) {
            int size = 30 + round % 11;
            double[][] matrix = new double[size][];
            for (int k = 0; k < size; k++) matrix[k] = ramp(size, k + round);
            double[] row = ramp(size, round), result = new double[size];
            // Late on, the result is one of the inputs, or a row is short or missing.
            switch (round < 300 ? 0 : round % 5) {
                case 1 -> result = row;
                case 2 -> result = matrix[round % size];
                case 3 -> matrix[round % size] = ramp(round % 29, 0);
                case 4 -> matrix[round % size] = null;
                default -> { }
            }
            try {
                multiply(row, matrix, result);
            } catch (RuntimeException e) {
                checksum += e.getClass().getName().length();
            }
            int[] steps = new int[size];
            settle(steps, 1.05 + round % 9 * 0.02);
            checksum = checksum * 31 + Arrays.hashCode(result) + Arrays.hashCode(steps);
            if (round % 50 == 49) System.out.println(checksum);
        }
    }
}
