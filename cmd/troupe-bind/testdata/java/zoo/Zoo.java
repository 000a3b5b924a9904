package zoo;

import java.io.IOException;
import java.io.InputStream;
import java.util.*;
import java.util.function.IntBinaryOperator;

public class Zoo implements Iterable<Animal> {
    private final List<Animal> animals = new ArrayList<>();

    public void add(Animal animal) { animals.add(animal); }
    public int addAll(Animal... more) { animals.addAll(List.of(more)); return more.length; }
    public Animal get(int index) { return index < animals.size() ? animals.get(index) : null; }
    public Animal[] toArray() { return animals.toArray(new Animal[0]); }
    public Iterator<Animal> iterator() { return animals.iterator(); }
    public List<? extends Animal> list() { return animals; }
    public Set<Animal.Diet> diets() { return EnumSet.allOf(Animal.Diet.class); }
    public int plus(int a, int b) { return a + b; }

    public static void reverse(Animal[] all) { Collections.reverse(Arrays.asList(all)); }
    public static String chorus(Animal a) throws ClosedException { return a.greeting() + " " + a.speak(2) + " " + a.diet(); }
    public static String labels(Animal.Labelled... all) { return String.join(",", Arrays.stream(all).map(Animal.Labelled::label).toList()); }
    public static String count(Keeper keeper, Cat cat) { return keeper.feed(cat, Animal.Diet.PLANTS); }
    public static int fold(IntBinaryOperator f) { return f.applyAsInt(3, 4); }
    public static Animal.Diet sameDiet(Animal.Diet diet) { return diet; }
    public static List<List<String>> table() { return List.of(List.of("a", "b"), List.of()); }
    public static int available(InputStream in) throws IOException { return in.readAllBytes().length; }

    public static int add(int a, int b) { return a + b; }
    public static int length(String text) { return text.length(); }
    public static String echo(String text) { return text; }
    public static Integer boxed(Integer n) { return n; }
    public static Object any(Object value) { return value; }
    public static void fill(byte[] buffer) { Arrays.fill(buffer, (byte) -2); }
    public static String join(String separator, Object... parts) { return String.join(separator, Arrays.stream(parts).map(String::valueOf).toList()); }
    public static String many(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text) {
        return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + text;
    }
    public static long sum(int a, long b, int c, long d, int e, long f, int g, long h, int i, long k) { return a + b + c + d + e + f + g + h + i + k; }

    public static void close(int hour) throws IOException { throw new IOException("wrapped", new ClosedException("closed", hour)); }

    public interface Keeper { String feed(Cat cat, Animal.Diet diet); }

    public static class ClosedException extends Exception {
        private final int hour;
        public ClosedException(String message, int hour) { super(message); this.hour = hour; }
        public int getHour() { return hour; }
    }
}
