import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

/** The JDK's internal view of a constant pool, through which libraries find the types of a lambda. */
public class Main {
    static class Sample {
        static long count = 1L << 40;

        static double use(List<String> list) {
            return list.size() + new StringBuilder("text").length() * 1.5f + count * 0.3 + 100_000;
        }
    }

    public static void main(String[] args) throws Exception {
        Sample.use(List.of());
        Method getter = Class.class.getDeclaredMethod("getConstantPool");
        getter.setAccessible(true);
        Object pool = getter.invoke(Sample.class);
        int size = (int) pool.getClass().getMethod("getSize").invoke(pool);
        String queries = "Tag Class ClassRefIndex Method Field MemberRefInfo NameAndTypeRefIndex Int Long Float Double String";
        for (int index = 1; index <= size; index++) {
            StringBuilder line = new StringBuilder("#" + index);
            for (String query : queries.split(" ")) line.append(ask(pool, "get" + query + "At", index));
            if (line.indexOf("NAMEANDTYPE") > 0) line.append(ask(pool, "getNameAndTypeRefInfoAt", index));
            if (line.indexOf("Sample") > 0) {
                for (String query : List.of("Class", "Method", "Field")) line.append(ask(pool, "get" + query + "AtIfLoaded", index));
            }
            System.out.println(line);
        }
    }

    static String ask(Object pool, String query, int index) throws Exception {
        try {
            Object answer = pool.getClass().getMethod(query, int.class).invoke(pool, index);
            return " | " + (answer instanceof Object[] parts ? Arrays.toString(parts) : answer);
        } catch (InvocationTargetException e) {
            return e.getCause() instanceof IllegalArgumentException ? "" : " | " + e.getCause();
        }
    }
}
