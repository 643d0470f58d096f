import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;
import java.util.regex.*;
import java.util.stream.*;

/**
 * Everyday Java, from which the start-up snapshot learns what to have ready. Each nested class is a stage that runs in
 * a VM of its own. The more programs need a stage, the earlier it stands.
 */
public class Training {
    enum Size { SMALL, MEDIUM, LARGE }

    record Item(String name, int count, Size size) {}

    static List<Item> items() {
        return List.of(
                new Item("bean", 3, Size.SMALL), new Item("cup", 12, Size.LARGE), new Item("jug", 1, Size.LARGE));
    }

    public static void main(String[] args) throws Exception {
        System.out.println("training");
    }

    static class Basics {
        public static void main(String[] args) {
            var names = new ArrayList<String>();
            var counts = new HashMap<String, Integer>();
            for (Item item : items()) {
                names.add(item.name() + ":" + item.count() + (long) item.hashCode() + item.equals(null) + item);
                counts.put(item.name(), item.count());
            }
            for (var entry : counts.entrySet()) {
                System.out.println(entry.getKey() + entry.getValue());
            }
            try {
                Objects.requireNonNull(names.get(0));
                throw new IllegalArgumentException("no such size");
            } catch (IllegalStateException | IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
            names.forEach(name -> System.out.print(name.length()));
            var line = new StringBuilder().append(names).append(' ');
            System.out.println(line.append(Integer.parseInt("42")).append(counts));
        }
    }

    static class Streams {
        public static void main(String[] args) {
            Stream<String> large = items().stream().filter(item -> item.size() == Size.LARGE).map(Item::name);
            System.out.println(large.collect(Collectors.joining("+")));
            System.out.println(items().stream().map(Item::count).collect(Collectors.toList()));
            System.out.println(items().stream().mapToInt(Item::count).sum());
        }
    }

    static class Formatting {
        public static void main(String[] args) {
            System.out.printf("%-8s %5d%n", "cup", 12);
            System.out.println(String.format("%s %x", Size.SMALL, 255));
        }
    }

    static class Text {
        public static void main(String[] args) {
            String text = String.join(", ", "Milk", " foam ", "7").trim();
            for (String word : text.split(",")) {
                System.out.println(word.strip().toUpperCase().toLowerCase().replace("l", "r").repeat(2).substring(1));
            }
            System.out.println(text.contains("oa") && text.startsWith("M") && text.equalsIgnoreCase("x"));
            byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
            System.out.println(new String(encoded, StandardCharsets.UTF_8).compareTo("a") + " " + text.isBlank());
            System.out.println(Arrays.toString(text.toCharArray()) + Long.parseLong("7") + Character.isLetter('a'));
            System.out.println(Double.parseDouble("2.5") / 3 + " " + 0.1f + String.format("%.2f %,d", Math.PI, 10_000));
            Matcher matcher = Pattern.compile("^(\\w+),\\s*([a-z]+|\\d{2}).*$").matcher(text);
            System.out.println(matcher.find() + matcher.group(1) + text.replaceAll("\\s+", "_") + text.matches("M.*"));
        }
    }

    static class Containers {
        public static void main(String[] args) {
            var list = new ArrayList<>(items());
            list.sort(Comparator.comparing(Item::size).thenComparingInt(Item::count).reversed());
            list.removeIf(item -> item.count() < 2);
            List<Map<String, Integer>> maps = List.of(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>());
            for (Map<String, Integer> map : maps) {
                map.putAll(Map.of("a", 1, "b", 2, "c", 3));
                map.merge("a", map.computeIfAbsent("d", String::length) + map.getOrDefault("e", 0), Integer::sum);
                map.forEach((key, value) -> System.out.print(key + value));
                System.out.println(map.remove("b") + " " + map + map.keySet() + map.values() + map.containsKey("a"));
            }
            List<Collection<Integer>> all = List.of(
                    new HashSet<>(), new TreeSet<>(), new LinkedList<>(), new ArrayDeque<>(), new PriorityQueue<>());
            for (Collection<Integer> numbers : all) {
                numbers.addAll(Arrays.asList(3, 1, new Random().nextInt(9)));
                System.out.println(numbers + " " + numbers.contains(1) + numbers.remove(3) + Collections.max(numbers));
            }
            int[] numbers = {3, 1, 2};
            Arrays.sort(numbers);
            System.out.println(Arrays.toString(numbers) + Set.of(1, 2, 3));
            System.out.println(Size.valueOf("SMALL") + " " + EnumSet.allOf(Size.class));
        }
    }

    static class MoreStreams {
        public static void main(String[] args) {
            System.out.println(items().stream().collect(Collectors.groupingBy(Item::size, Collectors.counting())));
            System.out.println(items().stream().collect(Collectors.toMap(Item::name, Function.identity())));
            System.out.println(IntStream.range(0, 9).map(n -> n / 2).boxed().distinct().sorted().limit(3).toList());
            System.out.println(IntStream.rangeClosed(1, 3).mapToObj(Integer::toString).collect(Collectors.toSet()));
            System.out.println(Stream.of(items()).flatMap(List::stream).findFirst().map(Item::name).orElse("none"));
            System.out.println(Arrays.stream(new int[] {1, 2}).anyMatch(n -> n > 1) + " " + Stream.of(1).count());
            Stream.of(1, 2).reduce(Integer::sum).ifPresent(System.out::println);
            items().stream().forEach(System.out::println);
        }
    }

    static class Threads {
        public static void main(String[] args) throws Exception {
            var count = new AtomicInteger();
            var thread = new Thread(count::incrementAndGet);
            thread.start();
            thread.join();
            ExecutorService pool = Executors.newFixedThreadPool(2);
            try {
                pool.submit(() -> Integer.parseInt("many")).get();
            } catch (ExecutionException e) {
                e.printStackTrace(System.out);
            }
            pool.shutdown();
            System.out.println(pool.awaitTermination(1, TimeUnit.MINUTES));
        }
    }

    static class InputAndOutput {
        public static void main(String[] args) throws IOException {
            var scanner = new Scanner(System.in);
            Path file = Files.writeString(Path.of("note.txt"), scanner.nextInt() + scanner.nextLine());
            try (var reader = new BufferedReader(new FileReader(file.toFile()));
                    var out = new PrintWriter("copy.txt")) {
                out.println(reader.readLine() + Files.readAllLines(file) + Files.readString(file) + Files.exists(file));
            }
            Files.delete(file);
        }
    }

    static class NumbersAndTime {
        public static void main(String[] args) {
            System.out.println(new BigDecimal("1.10").add(BigDecimal.TEN) + " " + BigInteger.TWO.pow(70));
            System.out.println(LocalDate.of(2001, 2, 3).plusDays(1) + " " + Duration.ofSeconds(90) + Instant.now());
        }
    }
}
