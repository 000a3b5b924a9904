package stress;

import static org.openjdk.jcstress.annotations.Expect.*;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntUnaryOperator;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/**
 * A class is initialized once, and no other thread uses it meanwhile. Each round loads the classes anew.
 * An actor reports ten times the value that it saw, plus one if it ran the initializer.
 */
public class Initialization {
    @Outcome(id = {"421, 420", "420, 421"}, expect = ACCEPTABLE, desc = "One ran the initializer, and both saw its result")
    @Outcome(expect = FORBIDDEN, desc = "It ran twice, or a thread did not wait for it")
    static class Once { }

    public static int report(int value, Thread initializer) {
        return 10 * value + (initializer == Thread.currentThread() ? 1 : 0);
    }

    @JCStressTest @State @JCStressMeta(Once.class)
    public static class StaticField {
        final IntUnaryOperator use = fresh(FieldUse.class);

        @Actor public void first(II_Result r) { r.r1 = use.applyAsInt(1); }
        @Actor public void second(II_Result r) { r.r2 = use.applyAsInt(2); }
    }

    public static class FieldUse implements IntUnaryOperator {
        static class Holder {
            static int value;
            static Thread initializer = Thread.currentThread();

            static { value += 42; }
        }

        @Override public int applyAsInt(int actor) { return report(Holder.value, Holder.initializer); }
    }

    @JCStressTest @State @JCStressMeta(Once.class)
    public static class Superclass {
        final IntUnaryOperator use = fresh(SubclassUse.class);

        @Actor public void first(II_Result r) { r.r1 = use.applyAsInt(1); }
        @Actor public void second(II_Result r) { r.r2 = use.applyAsInt(2); }
    }

    public static class SubclassUse implements IntUnaryOperator {
        static class Base {
            static int value;
            static Thread initializer = Thread.currentThread();
            final int seen = value;

            static { value += 42; }
        }

        static class Left extends Base { }
        static class Right extends Base { }

        @Override public int applyAsInt(int actor) { return report((actor == 1 ? new Left() : new Right()).seen, Base.initializer); }
    }

    /** The initializer runs code that uses its class until that is compiled. The other actor then calls the same code. */
    @JCStressTest @State @JCStressMeta(Once.class)
    public static class CompiledMeanwhile {
        final IntUnaryOperator use = fresh(HotUse.class);

        @Actor public void first(II_Result r) { r.r1 = use.applyAsInt(1); }
        @Actor public void second(II_Result r) { r.r2 = use.applyAsInt(2); }
    }

    public static class HotUse implements IntUnaryOperator {
        static volatile boolean hot;
        static final AtomicBoolean claimed = new AtomicBoolean();

        static class Holder {
            static int value;
            static Thread initializer = Thread.currentThread();

            static {
                for (int i = 0; i < 400; i++) {
                    if (i == 300) {
                        hot = true;
                    }
                    value = read() + 1;
                }
                value = 42;
            }
        }

        static int read() { return Holder.value; }

        @Override public int applyAsInt(int actor) {
            if (claimed.getAndSet(true)) {
                while (!hot) {
                    Thread.onSpinWait();
                }
            }
            return report(read(), Holder.initializer);
        }
    }

    @JCStressTest @State
    @Outcome(id = {"1, 2", "2, 1"}, expect = ACCEPTABLE, desc = "One ran the initializer, and the other learnt that it had failed")
    @Outcome(expect = FORBIDDEN, desc = "It ran twice, or a thread used the class")
    public static class Failure {
        final IntUnaryOperator use = fresh(FailingUse.class);

        @Actor public void first(II_Result r) { r.r1 = use.applyAsInt(1); }
        @Actor public void second(II_Result r) { r.r2 = use.applyAsInt(2); }
    }

    public static class FailingUse implements IntUnaryOperator {
        static class Holder {
            static int value = Integer.parseInt("none");
        }

        @Override public int applyAsInt(int actor) {
            try {
                return Holder.value;
            } catch (ExceptionInInitializerError e) {
                return 1;
            } catch (NoClassDefFoundError e) {
                return 2;
            }
        }
    }

    static final Map<String, byte[]> CLASS_FILES = new ConcurrentHashMap<>();

    /** Makes an instance of a new copy of a class. Its nested classes are loaded, but not initialized, so that the race is for that alone. */
    static IntUnaryOperator fresh(Class<? extends IntUnaryOperator> original) {
        var loader = new ClassLoader(original.getClassLoader()) {
            Class<?> copy(Class<?> type) {
                byte[] file = CLASS_FILES.computeIfAbsent(type.getName(), Initialization::classFile);
                return defineClass(type.getName(), file, 0, file.length);
            }
        };
        // A superclass has to be copied before its subclasses, or they would extend the original.
        Class<?>[] nested = original.getDeclaredClasses();
        Arrays.sort(nested, Comparator.comparing(type -> type.getSuperclass() != Object.class));
        for (Class<?> type : nested) {
            loader.copy(type);
        }
        try {
            return (IntUnaryOperator) loader.copy(original).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static byte[] classFile(String name) {
        try (var in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
