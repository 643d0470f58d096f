// Stresses neighbour counting on a torus of booleans; size is the number of generations.
public class Life {
    private final int side;
    private boolean[][] cells;

    private Life(int side) {
        this.side = side;
        cells = new boolean[side][side];
        for (int i = 0; i < side * side; i++) {
            cells[i / side][i % side] = (i * 0x9e3779b1 >>> 13) % 3 == 0;
        }
    }

    private int neighbours(int row, int column) {
        int count = 0;
        for (int dy = -1; dy <= 1; dy++) {
            for (int dx = -1; dx <= 1; dx++) {
                if ((dx != 0 || dy != 0) && cells[(row + dy + side) % side][(column + dx + side) % side]) {
                    count++;
                }
            }
        }
        return count;
    }

    private int advance() {
        boolean[][] next = new boolean[side][side];
        int alive = 0;
        for (int row = 0; row < side; row++) {
            for (int column = 0; column < side; column++) {
                int count = neighbours(row, column);
                next[row][column] = count == 3 || count == 2 && cells[row][column];
                alive += next[row][column] ? 1 : 0;
            }
        }
        cells = next;
        return alive;
    }

    public static long run(int size) {
        Life life = new Life(150);
        long checksum = 0;
        for (int generation = 0; generation < size; generation++) {
            checksum = checksum * 31 + life.advance();
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
