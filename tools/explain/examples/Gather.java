// Slow because its indices come from memory, so that each has to be checked.
public class Gather {
    static int gather(int[] table, int[] indices) {
        int sum = 0;
        for (int i = 0; i < indices.length; i++) {
            sum += table[table[indices[i]]];
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] table = new int[1024];
        for (int i = 0; i < table.length; i++) {
            table[i] = i * 37 % table.length;
        }
        long sum = 0;
        for (int round = 0; round < 1_000_000; round++) {
            sum += gather(table, table);
        }
        System.out.println(sum);
    }
}
