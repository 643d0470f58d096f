// Hot accesses meet their first null, or their first bad index or class; exactly the earlier effects must be visible.
import java.util.List;
import java.util.function.IntSupplier;

public class Main {
    static final int WARM = 30_000;

    static final class Link {
        Link next;
        int value;
        double real;
        int[] cells = new int[4];
        volatile long stamp;
    }

    interface Shape { int size(); }
    record Dot() implements Shape { public int size() { return 1; } }
    record Line(int size) implements Shape {}

    static int steps;

    static int chain(Link link) { steps++; return link.next.next.value; }
    static int store(Link link) { link.value++; link.next.value = 7; steps++; return link.next.next.value++; }
    static int real(Link link) { steps++; return (int) (link.next.real += 0.5); }
    static int stamp(Link link) { steps++; return (int) ++link.next.stamp; }
    static int caught(Link link, int kept) {
        try {
            return link.next.value + kept;
        } catch (NullPointerException e) {
            return -kept;
        }
    }
    static int tested(Link link) { Link next = link.next; return next == null ? -1 : next.value; }
    static int cell(Link link, int index) { return index < 0 || index >= link.cells.length ? -1 : link.cells[index]; }
    static int size(List<?> shapes, int index) { return ((Shape) shapes.get(index)).size(); }

    static void show(String name, IntSupplier probe) {
        steps = 0;
        try {
            System.out.println(name + ": " + probe.getAsInt());
        } catch (RuntimeException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(name + ": " + e.getClass().getName() + " in " + top + " after " + steps);
        }
    }

    static Link ring() {
        Link link = new Link();
        link.next = link;
        return link;
    }

    static void warm() {
        Link ring = ring();
        List<Shape> shapes = List.of(new Dot(), new Line(3), new Dot());
        long sum = 0;
        for (int i = 0; i < WARM; i++) {
            sum += chain(ring) + store(ring) + real(ring) + stamp(ring) + caught(ring, i) + tested(ring);
            sum += cell(ring, i & 3) + size(shapes, i % 3);
        }
        System.out.println("warm: " + sum);
    }

    public static void main(String[] args) throws InterruptedException {
        Link lone = new Link();
        Link pair = new Link();
        pair.next = new Link();
        Link bare = new Link();
        bare.cells = null;
        Runnable probes = () -> {
            for (Link link : new Link[] {pair, lone, null}) {
                show("chain", () -> chain(link));
                show("store", () -> store(link));
                show("real", () -> real(link));
                show("stamp", () -> stamp(link));
                show("caught", () -> caught(link, 41));
                show("tested", () -> tested(link));
            }
            show("negative, with no array", () -> cell(bare, -1));
            show("no array", () -> cell(bare, 0));
            show("negative", () -> cell(lone, -1));
            show("too far", () -> cell(lone, 4));
            show("no shape", () -> size(List.of("text"), 0));
            show("null shape", () -> size(java.util.Collections.singletonList(null), 0));
            System.out.println(lone.value + " " + pair.value + " " + pair.next.value);
        };
        for (int round = 0; round < 3; round++) {
            warm();
            Thread thread = new Thread(probes);
            thread.start();
            thread.join();
        }
    }
}
