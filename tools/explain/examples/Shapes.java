// Slow because one call site sees eight classes of receiver, in no order.
import java.util.Random;

public class Shapes {
    interface Shape { int corners(); }
    static class Dot implements Shape { public int corners() { return 1; } }
    static class Line implements Shape { public int corners() { return 2; } }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static class Square implements Shape { public int corners() { return 4; } }
    static class Pentagon implements Shape { public int corners() { return 5; } }
    static class Hexagon implements Shape { public int corners() { return 6; } }
    static class Heptagon implements Shape { public int corners() { return 7; } }
    static class Octagon implements Shape { public int corners() { return 8; } }

    static int corners(Shape[] shapes) {
        int sum = 0;
        for (Shape shape : shapes) {
            sum += shape.corners();
        }
        return sum;
    }

    public static void main(String[] args) {
        Shape[] kinds = {
            new Dot(), new Line(), new Triangle(), new Square(),
            new Pentagon(), new Hexagon(), new Heptagon(), new Octagon(),
        };
        Random random = new Random(1);
        Shape[] shapes = new Shape[10_000];
        for (int i = 0; i < shapes.length; i++) {
            shapes[i] = kinds[random.nextInt(kinds.length)];
        }
        long sum = 0;
        for (int round = 0; round < 10_000; round++) {
            sum += corners(shapes);
        }
        System.out.println(sum);
    }
}
