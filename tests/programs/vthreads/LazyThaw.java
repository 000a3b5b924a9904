// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// javac: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.function.ToIntFunction;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** A resumed stack comes back a few frames at a time. Returns, exceptions, walks and collections must not notice. */
public class LazyThaw {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");
    static final ScopedValue<String> NAME = ScopedValue.newInstance();

    static final class Abort extends RuntimeException {
        final int depth;

        Abort(int depth) {
            super(null, null, false, false);
            this.depth = depth;
        }
    }

    /** Goes up and down its stack at random, and yields on the way. */
    static final class Wanderer {
        final Random random;
        final Runnable pause;
        int steps = 1500;
        long hash;

        Wanderer(long seed, Runnable pause) {
            random = new Random(seed);
            this.pause = pause;
        }

        double descend(int depth, String label, long wide) {
            int[] mine = {depth};
            double sum = depth;
            while (steps > 0) {
                steps--;
                int choice = random.nextInt(100);
                if (choice < 30) pause.run();
                else if (choice < 75 && depth < 150) sum += depth % 3 == 0 ? guarded(depth + 1, mine) : descend(depth + 1, "d" + depth, wide * 31 + depth);
                else if (choice == 75) hash = hash * 31 + frames();
                else if (choice == 76 && depth > 12) throw new Abort(depth - random.nextInt(12));
                else if (depth > 0) break;
            }
            hash = hash * 31 + label.hashCode() + mine[0] + wide;
            return sum;
        }

        static long frames() { return StackWalker.getInstance().walk(all -> all.filter(f -> f.getMethodName().equals("descend")).count()); }

        double guarded(int depth, int[] callers) {
            try {
                return descend(depth, "g" + callers[0], callers[0]);
            } catch (Abort e) {
                if (e.depth < depth && depth > 3) throw e;
                return -callers[0];
            } finally {
                hash += callers[0];
            }
        }

        long run() { return Double.doubleToLongBits(descend(0, "top", 1)) + hash; }
    }

    static void wander() throws InterruptedException {
        long[] results = new long[12];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < results.length; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> ScopedValue.where(NAME, "n" + id).run(() -> {
                results[id] = new Wanderer(id, () -> {
                    Thread.yield();
                    if (!NAME.get().equals("n" + id)) throw new AssertionError(NAME.get());
                }).run();
            })));
        }
        for (Thread thread : threads) thread.join();
        for (int i = 0; i < results.length; i++) System.out.print(results[i] == new Wanderer(i, () -> {}).run() ? '=' : '!');
        System.out.println();
    }

    static int from(int depth, IntSupplier bottom) { return depth == 0 ? bottom.getAsInt() : from(depth - 1, bottom) + 1; }

    /** The inner continuation yields the outer one, and is resumed at other depths. */
    static void nest() {
        Continuation outer = new Continuation(OUTER, () -> System.out.println(from(60, () -> {
            int[] rounds = {0};
            Continuation inner = new Continuation(INNER, () -> from(60, () -> {
                for (; rounds[0] < 3000; rounds[0]++) Continuation.yield(rounds[0] % 3 == 0 ? OUTER : INNER);
                throw new IllegalStateException("thrown through both");
            }));
            try {
                while (true) from(rounds[0] % 7, () -> { inner.run(); return 0; });
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
                return rounds[0];
            }
        })));
        for (int i = 0; !outer.isDone(); i++) {
            from(i % 11, () -> { outer.run(); return 0; });
            if (i % 400 == 0) System.gc();
        }
    }

    /** Only its frames keep a hidden copy of this loaded. */
    public static final class Relay implements ToIntFunction<IntSupplier> {
        @Override public int applyAsInt(IntSupplier next) { return pass(next); }

        static int pass(IntSupplier next) { return next.getAsInt() + 1; }
    }

    @SuppressWarnings("unchecked")
    static ToIntFunction<IntSupplier> newRelay(List<WeakReference<Class<?>>> classes) {
        try (InputStream in = LazyThaw.class.getResourceAsStream("LazyThaw$Relay.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true).lookupClass();
            classes.add(new WeakReference<>(copy));
            return (ToIntFunction<IntSupplier>) copy.getConstructor().newInstance();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void unload() {
        List<WeakReference<Class<?>>> classes = new ArrayList<>();
        Continuation c = new Continuation(OUTER, () -> System.out.println(newRelay(classes).applyAsInt(() -> from(80, () -> {
            for (int i = 0; i < 2000; i++) {
                Continuation.yield(OUTER);
                if (i % 500 == 0) System.gc();
            }
            return classes.getFirst().get() != null ? 1 : 0;
        }))));
        while (!c.isDone()) c.run();
    }

    public static void main(String[] args) throws InterruptedException {
        wander();
        nest();
        unload();
    }
}
