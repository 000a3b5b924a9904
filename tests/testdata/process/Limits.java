import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Runs into, or reports, the limit that its argument names. */
public class Limits {
    static List<Object> held = new ArrayList<>();
    static int depth;

    static void recurse() { depth++; recurse(); }

    static Class<?> copy(byte[] bytes) {
        return new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
    }

    static void exhaust(String what, byte[] bytes) throws Exception {
        switch (what) {
            case "heap" -> { while (true) held.add(new long[10_000]); }
            case "array" -> held.add(new byte[Integer.MAX_VALUE]);
            case "direct" -> { while (true) held.add(ByteBuffer.allocateDirect(1 << 20)); }
            case "classes" -> { while (held.size() < 20_000) held.add(copy(bytes)); }
            case "garbage classes" -> { for (int i = 0; i < 5_000; i++) copy(bytes); }
            case "garbage hidden classes" -> { for (int i = 0; i < 5_000; i++) MethodHandles.lookup().defineHiddenClass(bytes, false); }
            case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
            case "heap size" -> System.out.println(Math.round(Runtime.getRuntime().maxMemory() / (double) (64 << 20)) * 64);
            case "stack" -> { try { recurse(); } catch (StackOverflowError e) { System.out.println((depth > 100_000) + " " + e.getStackTrace().length); } }
            case "null" -> { try { held = null; held.clear(); } catch (NullPointerException e) { System.out.println(e.getMessage()); } }
            case "boxes" -> System.out.println(Integer.valueOf(1000) == Integer.valueOf(1000));
            case "explicit collection" -> {
                var weak = new java.lang.ref.WeakReference<>(new Object());
                System.gc();
                System.out.println(weak.get() == null);
            }
            default -> throw new IllegalArgumentException(what);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (InputStream in = Limits.class.getResourceAsStream("Limits.class")) {
            bytes = in.readAllBytes();
        }
        System.out.println(args[0]);
        try {
            exhaust(args[0], bytes);
        } catch (OutOfMemoryError e) {
            held = null;
            System.gc();
            System.out.println(e.getMessage().split(" [0-9]")[0]);
        }
    }
}
