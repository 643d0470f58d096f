// Stresses backtracking over small tables, sorting ints and modular arithmetic; size is the number of rounds.
import java.util.Arrays;

public class Solver {
    private static boolean isSafe(int[] queens, int row, int column) {
        for (int other = 0; other < row; other++) {
            if (queens[other] == column || Math.abs(queens[other] - column) == row - other) {
                return false;
            }
        }
        return true;
    }

    private static int place(int[] queens, int row) {
        if (row == queens.length) {
            return 1;
        }
        int solutions = 0;
        for (int column = 0; column < queens.length; column++) {
            if (isSafe(queens, row, column)) {
                queens[row] = column;
                solutions += place(queens, row + 1);
            }
        }
        return solutions;
    }

    private static long power(long base, long exponent, long modulus) {
        long result = 1;
        for (; exponent > 0; exponent >>= 1) {
            if (exponent % 2 == 1) {
                result = result * base % modulus;
            }
            base = base * base % modulus;
        }
        return result;
    }

    public static long run(int size) {
        long checksum = 0;
        int[] values = new int[4000];
        for (int round = 0; round < size; round++) {
            for (int i = 0; i < values.length; i++) {
                values[i] = (int) power(i + round, 65_537 + i, 1_000_000_007);
            }
            Arrays.sort(values);
            checksum = checksum * 31 + Arrays.hashCode(values) + place(new int[8 + round % 2], 0);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
