// Reflection's conversions and refusals, and what it says about unusual classes.
import java.lang.reflect.*;
import java.util.*;

public class Main {
    sealed interface Shape permits Dot {}
    record Dot(int x, List<String> names) implements Shape {}
    protected abstract static class Abstract { public Abstract() {} }
    static class Failing { static int value = 1 / Integer.parseInt("0"); public static void run() {} }

    public static double widen(double value) { return value; }
    public static char letter(char value) { return value; }
    public int length(String text) { return text.length(); }

    static final Object[] BOXES = {true, (byte) -1, 'a', (short) -2, 3, 4L, 5f, 6d, "text", null};
    static final Class<?>[] ELEMENTS =
        {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, String.class};

    static void calls() throws Exception {
        Method widen = Main.class.getMethod("widen", double.class), letter = Main.class.getMethod("letter", char.class);
        for (Object box : BOXES) Attempt.of("widen " + box, () -> widen.invoke(null, box));
        for (Object box : BOXES) Attempt.of("letter " + box, () -> letter.invoke(null, box));
        Method length = Main.class.getMethod("length", String.class);
        Attempt.of("no receiver", () -> length.invoke(null, ""));
        Attempt.of("wrong receiver", () -> length.invoke("", ""));
        Attempt.of("too few", () -> length.invoke(new Main()));
        Attempt.of("wrong argument", () -> length.invoke(new Main(), 1));
        Attempt.of("abstract class", () -> Abstract.class.getConstructor().newInstance());
        Attempt.of("failing initialiser", () -> Failing.class.getMethod("run").invoke(null));
        Attempt.of("failed initialiser", () -> Failing.class.getMethod("run").invoke(null));
        int total = 0;
        for (int i = 0; i < 100; i++) total += (int) length.invoke(Main.class.getConstructor().newInstance(), "ab");
        System.out.println("many calls: " + total);
    }

    static void arrays() {
        for (Class<?> element : ELEMENTS) {
            Object array = Array.newInstance(element, 1);
            for (Object box : BOXES) Attempt.of(element + " = " + box, () -> { Array.set(array, 0, box); return Array.get(array, 0); });
            Attempt.of(element + " as long", () -> Array.getLong(array, 0));
            Attempt.of(element + " from short", () -> { Array.setShort(array, 0, (short) -3); return Array.get(array, 0); });
            Attempt.of(element + " out of bounds", () -> Array.get(array, 1));
        }
        Attempt.of("no array", () -> Array.getLength(""));
        Attempt.of("of void", () -> Array.newInstance(void.class, 1));
        Attempt.of("negative", () -> Array.newInstance(int.class, 0, -1));
        Attempt.of("no dimensions", () -> Array.newInstance(int.class));
        Attempt.of("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
        Attempt.of("grid", () -> Arrays.deepToString((Object[]) Array.newInstance(int[].class, 2, 1)));
    }

    static void classes() {
        class Local {}
        for (Class<?> type : List.of(Shape.class, Dot.class, Abstract[][].class, Local.class, new Object() {}.getClass(), void.class, int[].class)) {
            System.out.println(Arrays.asList(type.toGenericString(), type.getModifiers(), type.getSimpleName(), type.getDeclaringClass(),
                type.getEnclosingMethod(), type.getNestHost(), type.getSuperclass(), List.of(type.getInterfaces()),
                Arrays.toString(type.getPermittedSubclasses()), Arrays.toString(type.getRecordComponents()), type.getDeclaredFields().length));
        }
        System.out.println(List.of(Main.class.getDeclaredClasses()));
        for (String name : List.of("", "int", "[I", "[V", "[[LMain;", "[LMain", "LMain;", "java/lang/String", "a..b", "[LAbsent;")) {
            Attempt.of("forName " + name, () -> Class.forName(name));
        }
    }

    public static void main(String[] args) throws Exception {
        calls();
        arrays();
        classes();
    }
}
