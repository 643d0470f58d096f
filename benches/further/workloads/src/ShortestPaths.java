// Stresses a priority queue of records and lists of edges; size is the number of vertices.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;

public class ShortestPaths {
    record Edge(int to, int weight) {}

    record Visit(int vertex, long distance) {}

    private static long[] distancesFrom(int source, List<List<Edge>> graph) {
        long[] best = new long[graph.size()];
        Arrays.fill(best, Long.MAX_VALUE);
        PriorityQueue<Visit> queue = new PriorityQueue<>(Comparator.comparingLong(Visit::distance));
        best[source] = 0;
        queue.add(new Visit(source, 0));
        while (!queue.isEmpty()) {
            Visit visit = queue.poll();
            if (visit.distance() > best[visit.vertex()]) {
                continue;
            }
            for (Edge edge : graph.get(visit.vertex())) {
                long distance = visit.distance() + edge.weight();
                if (distance < best[edge.to()]) {
                    best[edge.to()] = distance;
                    queue.add(new Visit(edge.to(), distance));
                }
            }
        }
        return best;
    }

    public static long run(int size) {
        Random random = new Random(7);
        List<List<Edge>> graph = new ArrayList<>();
        for (int vertex = 0; vertex < size; vertex++) {
            List<Edge> edges = new ArrayList<>();
            edges.add(new Edge((vertex + 1) % size, 500));
            for (int i = 0; i < 5; i++) {
                edges.add(new Edge(random.nextInt(size), 1 + random.nextInt(100)));
            }
            graph.add(edges);
        }
        long checksum = 0;
        for (int source = 0; source < 40; source++) {
            checksum = checksum * 31 + Arrays.stream(distancesFrom(source, graph)).sum();
        }
        return checksum;
    }

    public static void main(String[] a) {
        System.out.println(run(Integer.parseInt(a[0])));
    }
}
