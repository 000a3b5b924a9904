// variants: strings bytes bulk elements critical fields objects lookup globals throwing direct

import java.nio.ByteBuffer;
import java.util.Arrays;

/** What the bindings of C libraries do through JNI. An op is 500 calls. bytes and bulk fetch values of 100 and 32,000 bytes. */
public class Jni extends Bench {
    static final int CALLS = 500;

    static final class Row {
        long id;
        int weight;
        String name;

        Row(long id, int weight, String name) {
            this.id = id;
            this.weight = weight;
            this.name = name;
        }

        int score(String other) { return (int) id * weight + other.length(); }
    }

    static native void link(Class<?> row);
    static native String echo(String text);
    static native byte[] get(byte[] key, int size);
    static native int elements(int[] array, int at);
    static native int critical(int[] array, int at);
    static native long fields(Row[] rows, int at);
    static native int objects(String name, int id);
    static native int lookUp(Row row);
    static native int hold(Object object);
    static native void fail(Class<?> error);
    static native long direct(ByteBuffer buffer, int at);

    final Row[] rows = new Row[CALLS];
    final int[] numbers = new int[CALLS];
    final byte[] key = new byte[16];
    final ByteBuffer buffer = ByteBuffer.allocateDirect(CALLS);
    String variant;

    @Override protected void setUp(String variant) {
        this.variant = variant;
        System.loadLibrary("bench");
        link(Row.class);
        Rng rng = new Rng(45);
        Arrays.setAll(rows, i -> new Row(i, 0, rng.word() + (i % 8 == 0 ? "é" : " ") + rng.word()));
        Arrays.setAll(numbers, i -> i * i);
    }

    static long throwing() {
        try {
            fail(IllegalStateException.class);
            return 0;
        } catch (IllegalStateException e) {
            return e.getMessage().length();
        }
    }

    @Override protected long iteration() {
        long hash = 0;
        for (int i = 0; i < CALLS; i++) {
            hash = mix(hash, switch (variant) {
                case "strings" -> echo(rows[i].name).length();
                case "bytes" -> get(key, 100)[i % 100];
                case "bulk" -> get(key, 32_000)[i];
                case "elements" -> elements(numbers, i);
                case "critical" -> critical(numbers, i);
                case "fields" -> fields(rows, i);
                case "objects" -> objects(rows[i].name, i);
                case "lookup" -> lookUp(rows[i]);
                case "globals" -> hold(rows[i]);
                case "throwing" -> throwing();
                case "direct" -> direct(buffer, i);
                default -> throw new IllegalArgumentException(variant);
            });
        }
        return hash;
    }

    public static void main(String[] args) throws Throwable { new Jni().run(args); }
}
