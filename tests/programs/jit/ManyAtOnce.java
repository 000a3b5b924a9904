// flags: -XX:CICompilerCount=4
// stress: 20000
// Many threads make their own copies of a class hot at once, while earlier copies are unloaded and new subclasses invalidate code.
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

public class ManyAtOnce {
    static class Step {
        long next(long x) { return x * 31 + 7; }
    }

    static class LateStep extends Step {
        @Override long next(long x) { return x * 31 + 7; }
    }

    static volatile Step step = new Step();

    static void override() { step = new LateStep(); }

    static long runCopy(byte[] bytes, long seed) {
        try {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            return ((LongUnaryOperator) copy.getDeclaredConstructor().newInstance()).applyAsLong(seed);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes;
        try (var in = ManyAtOnce.class.getResourceAsStream("ManyAtOnceWork.class")) {
            bytes = in.readAllBytes();
        }
        long[] results = new long[24];
        Thread[] threads = new Thread[results.length];
        for (int n = 0; n < threads.length; n++) {
            int id = n;
            threads[id] = Thread.ofPlatform().start(() -> {
                for (int copy = 0; copy < 10; copy++) {
                    results[id] = runCopy(bytes, results[id] + id);
                    if (copy == id) System.gc();
                    if (copy == 5 && id == 12) override();
                }
            });
        }
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.toString(results));
    }
}

class ManyAtOnceWork implements LongUnaryOperator {
    final long[] cells = new long[8];

    long mix(long x) {
        for (int i = 0; i < cells.length; i++) x += cells[i] ^= x >>> i;
        return x;
    }

    long choose(long x) {
        return switch ((int) (x >>> 20) & 3) {
            case 0 -> ManyAtOnce.step.next(x);
            case 1 -> Long.rotateLeft(x, 9) + x / 10;
            case 2 -> new long[] {x, ~x}[(int) x & 1];
            default -> Math.max(x, x * x) + 1;
        };
    }

    public long applyAsLong(long x) {
        for (int i = 0; i < 8_000; i++) x = choose(mix(x + i));
        return x;
    }
}
