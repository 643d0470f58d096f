// Stresses dynamic programming over tables of ints: edit distance and a knapsack; size is the length of the texts.
import java.util.Random;

public class Alignment {
    private static String text(Random random, int length) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < length; i++) {
            text.append("ACGT".charAt(random.nextInt(4)));
        }
        return text.toString();
    }

    private static int editDistance(String a, String b) {
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                } else {
                    int change = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                    cost[i][j] = Math.min(change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }

    private static int knapsack(Random random, int items, int capacity) {
        int[] best = new int[capacity + 1];
        for (int item = 0; item < items; item++) {
            int weight = 1 + random.nextInt(300);
            int worth = random.nextInt(1000);
            for (int room = capacity; room >= weight; room--) {
                if (best[room - weight] + worth > best[room]) {
                    best[room] = best[room - weight] + worth;
                }
            }
        }
        return best[capacity];
    }

    public static long run(int size) {
        Random random = new Random(11);
        long checksum = 0;
        for (int round = 0; round < 20; round++) {
            checksum = checksum * 31 + editDistance(text(random, size), text(random, size));
            checksum = checksum * 31 + knapsack(random, size / 4, size * 8);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
