// flags: -Xmx32m
// stress: 200000
// A class whose initializer has filled the heap gives that as the cause of each later failure.
import java.util.LinkedList;

public class FailedInitializer {
    static LinkedList<Object> kept = new LinkedList<>();

    static class Greedy {
        static { while (kept != null) kept.add(new Object()); }
        static void use() {}
    }

    public static void main(String[] args) {
        try { Greedy.use(); } catch (OutOfMemoryError e) { kept = null; }
        try { Greedy.use(); } catch (NoClassDefFoundError e) { System.out.println(String.valueOf(e.getCause()).contains("OutOfMemoryError")); }
    }
}
