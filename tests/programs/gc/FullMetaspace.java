// Metadata runs out with an error that names it, and the program goes on once it lets go.
// flags: -XX:MaxMetaspaceSize=6m
// stress: 20000
import java.io.InputStream;
import java.util.*;

public class FullMetaspace {
    public static class Filler implements Runnable {
        public void run() { new StringBuilder().append(1).append(2L).append('3').append(4.0f).reverse(); }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static String fill(byte[] bytes) throws Exception {
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(new Definer().define(bytes));
        } catch (OutOfMemoryError e) {
            kept.clear();
            return e.getMessage();
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = ClassLoader.getSystemResourceAsStream("FullMetaspace$Filler.class")) { bytes = in.readAllBytes(); }
        System.out.println(fill(bytes));
        // These load classes of the JDK, and call methods for the first time, with no collection asked for.
        System.out.println(String.format("%5.2f %s", Math.PI, new TreeSet<>(List.of(3, 1, 2)).stream().map(n -> n * n).toList()));
        System.out.println(fill(bytes));
        ((Runnable) new Definer().define(bytes).getConstructor().newInstance()).run();
        System.out.println("goes on");
    }
}
