import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Random;

/** Has the C library start four threads. Each calls Java, which calls C's qsort, which calls Java to compare. */
public class Upcalls {
    static final int THREADS = 4, NUMBERS = 10_000;

    static final Linker LINKER = Linker.nativeLinker();
    static final MethodHandle PTHREAD_CREATE = function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG));
    static final MethodHandle PTHREAD_JOIN = function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS));
    static final MethodHandle QSORT = function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

    static final MemorySegment SORT = callback("sort", FunctionDescriptor.of(ADDRESS, JAVA_LONG));
    static final MemorySegment COMPARE = callback("compare",
            FunctionDescriptor.of(JAVA_INT, ADDRESS.withTargetLayout(JAVA_INT), ADDRESS.withTargetLayout(JAVA_INT)));

    /** A C thread keeps its Java thread, and so its thread-locals, from one call to the next. */
    static final ThreadLocal<int[]> COMPARISONS = ThreadLocal.withInitial(() -> new int[1]);
    static final String[] REPORTS = new String[THREADS];

    static MethodHandle function(String name, FunctionDescriptor type) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type);
    }

    static MemorySegment callback(String name, FunctionDescriptor type) {
        try {
            return LINKER.upcallStub(MethodHandles.lookup().findStatic(Upcalls.class, name, type.toMethodType()), type, Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int compare(MemorySegment a, MemorySegment b) {
        COMPARISONS.get()[0]++;
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    /** The start routine of each C thread. */
    static MemorySegment sort(long number) {
        try (var arena = Arena.ofConfined()) {
            var numbers = arena.allocateFrom(JAVA_INT, new Random(number).ints(NUMBERS, 0, 1_000_000).toArray());
            QSORT.invokeExact(numbers, (long) NUMBERS, JAVA_INT.byteSize(), COMPARE);
            REPORTS[(int) number] = "C thread %d, which Java knows as %s, sorted %,d numbers with %,d calls to Java. The median is %,d.".formatted(
                    number, Thread.currentThread().getName(), NUMBERS, COMPARISONS.get()[0], numbers.getAtIndex(JAVA_INT, NUMBERS / 2));
        } catch (Throwable e) {
            REPORTS[(int) number] = e.toString(); // no exception may reach C
        }
        return MemorySegment.NULL;
    }

    static void check(int errno) {
        if (errno != 0) {
            throw new IllegalStateException("a pthread function failed with errno " + errno);
        }
    }

    public static void main(String[] args) throws Throwable {
        System.out.printf("Hello from %s, running Java %s.%n%n", System.getProperty("java.vm.name"), Runtime.version());
        try (var arena = Arena.ofConfined()) {
            var threads = arena.allocate(JAVA_LONG, THREADS);
            for (long i = 0; i < THREADS; i++) {
                check((int) PTHREAD_CREATE.invokeExact(threads.asSlice(i * JAVA_LONG.byteSize()), MemorySegment.NULL, SORT, i));
            }
            for (int i = 0; i < THREADS; i++) {
                check((int) PTHREAD_JOIN.invokeExact(threads.getAtIndex(JAVA_LONG, i), MemorySegment.NULL));
                System.out.println(REPORTS[i]);
            }
        }
    }
}
