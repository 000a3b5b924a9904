import module java.base;

/** Methods that take and give the values of a typical library. */
public class Shop {
    public enum Size { SMALL, LARGE }
    public record Item(String name, long cents, Size size, List<String> tags) {}
    public record Order(int id, List<Item> items, Map<String, Long> totals, Instant at, Customer customer) {}
    public record Link(Link next) {}

    public static class Customer {
        private String name;
        private boolean active;
        public double score;

        public String getName() { return name; }
        public void setName(String name) { this.name = Objects.requireNonNull(name); }
        public boolean isActive() { return active; }
        public void setActive(boolean active) { this.active = active; }
    }

    public static Order order(Order order) { return order; }
    public static long total(Order order) { return order.items().stream().mapToLong(Item::cents).sum() + order.totals().get("tax"); }
    public static Link link(Link link) { return link; }
    public static void replaceFirst(Item[] items) { items[0] = new Item("new", 1, Size.SMALL, null); }
    public static String text(Object value) { return String.valueOf(value); }
    public static long sum(List<? extends List<Long>> rows) { return rows.stream().flatMap(List::stream).mapToLong(n -> n).sum(); }
    public static String sorted(SortedSet<String> names) { return names.toString(); }
    public static String setting(Properties settings) { return settings.getProperty("key"); }
    public static String zoned(ZonedDateTime time) { return time.toString(); }
    public static String day(LocalDate day) { return day.toString(); }

    public static String kind(Object value) { return "Object"; }
    public static String kind(List<String> value) { return "List"; }
    public static String shape(List<String> value) { return "List"; }
    public static String shape(Map<String, ?> value) { return "Map"; }
    public static String shape(Item value) { return "Item"; }
    public static String shape(Customer value) { return "Customer"; }
    public static String shape(Runnable value) { value.run(); return "Runnable"; }
    public static String shape(Callable<String> value) throws Exception { return value.call(); }
    public static String shape(Duration value) { return value.toString(); }
    public static String words(String[] words) { return "array"; }
    public static String words(List<String> words, int... more) { return "List"; }

    public static String classOfFirst(List<? extends Number> numbers) { return numbers.getFirst().getClass().getSimpleName(); }

    public interface Name { String get(); }
    public static class Greeter {
        public String greet(Name name) { return "Hello, " + name.get(); }
    }
    public static Object isolatedGreeter() throws Exception {
        URL[] path = {Shop.class.getProtectionDomain().getCodeSource().getLocation()};
        return new URLClassLoader(path, null).loadClass("Shop$Greeter").getConstructor().newInstance();
    }

    public static volatile ByteBuffer lent;
    public static void upper(ByteBuffer buffer) {
        lent = buffer.slice();
        IntStream.range(0, buffer.limit()).parallel().forEach(i -> buffer.put(i, (byte) Character.toUpperCase(buffer.get(i))));
    }
    public static long fill(MemorySegment segment) { return segment.fill((byte) 7).address(); }
    public static void scribble(ByteBuffer buffer, Runnable started) {
        for (int i = 0; ; i++) {
            buffer.put(0, (byte) i);
            if (i == 0) started.run();
        }
    }

    public static final AtomicInteger closed = new AtomicInteger();
    public static Stream<Integer> naturals() { return Stream.iterate(1, n -> n + 1).onClose(closed::incrementAndGet); }
    public static Stream<Integer> reciprocals() { return Stream.of(1, 0, 2).map(n -> 10 / n); }
    public static IntBinaryOperator divider() { return (a, b) -> a / b; }

    public static final ThreadLocal<String> user = new ThreadLocal<>();
    public static void acquire(Semaphore gate, Runnable started) {
        started.run();
        gate.acquireUninterruptibly();
    }
    public static void logIn(String name) { user.set(name); }
    public static String user() { return user.get(); }
}
