// Stresses hash sets, maps and deques keyed by small records; size is the number of searches.
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

public class Maze {
    private static final int SIDE = 60;

    record Cell(int x, int y) {
        List<Cell> around() {
            return List.of(new Cell(x + 1, y), new Cell(x - 1, y), new Cell(x, y + 1), new Cell(x, y - 1));
        }

        boolean isInside() {
            return x >= 0 && y >= 0 && x < SIDE && y < SIDE;
        }
    }

    private static long explore(Cell start, Set<Cell> walls) {
        Map<Cell, Integer> steps = new HashMap<>();
        Deque<Cell> frontier = new ArrayDeque<>();
        steps.put(start, 0);
        frontier.add(start);
        while (!frontier.isEmpty()) {
            Cell cell = frontier.remove();
            for (Cell next : cell.around()) {
                if (next.isInside() && !walls.contains(next) && !steps.containsKey(next)) {
                    steps.put(next, steps.get(cell) + 1);
                    frontier.add(next);
                }
            }
        }
        long total = 0;
        for (int count : steps.values()) {
            total += count;
        }
        return total;
    }

    public static long run(int size) {
        Set<Cell> walls = new HashSet<>();
        for (int i = 0; i < SIDE * SIDE; i++) {
            if ((i * 0x9e3779b1 >>> 11) % 4 == 0) {
                walls.add(new Cell(i % SIDE, i / SIDE));
            }
        }
        long checksum = 0;
        for (int i = 0; i < size; i++) {
            checksum = checksum * 31 + explore(new Cell(i * 7 % SIDE, i * 13 % SIDE), walls);
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
