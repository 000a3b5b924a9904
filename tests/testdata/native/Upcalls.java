import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;

/** Takes an upcall to the edge that its argument names. */
public class Upcalls {
    static final FunctionDescriptor STEP = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final FunctionDescriptor DRIVER = FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT);
    static final MethodHandle LOOP = Foreign.down("call_loop", DRIVER);
    static final MethodHandle ON_THREAD = Foreign.down("loop_on_thread", DRIVER.appendArgumentLayouts(JAVA_LONG));
    static final MethodHandle SEEN = Foreign.down("last_sum", FunctionDescriptor.of(JAVA_LONG));
    static final AtomicInteger RUNS = new AtomicInteger();
    static MemorySegment again;
    static Object hoard;

    static MemorySegment up(String name) { return Foreign.up(Upcalls.class, name, STEP, Arena.global()); }

    static int one(int n) { return 1; }
    static int failAtThree(int n) { RUNS.incrementAndGet(); if (n >= 3) throw new IllegalStateException("call " + n); return 1; }
    static int exhaust(int n) { for (var all = new ArrayList<long[]>(); ; ) all.add(new long[1 << 16]); }
    static int nest(int n) throws Throwable { return (int) (long) LOOP.invokeExact(again, 1); }
    static int catchInner(int n) throws Throwable {
        try { return (int) (long) LOOP.invokeExact(again, 5); } catch (IllegalStateException e) { return 100; }
    }

    static void propagate() throws Throwable {
        MemorySegment failing = again = up("failAtThree");
        var outcomes = new TreeSet<String>();
        for (int i = 0; i < 300; i++) {
            RUNS.set(0);
            try {
                long unused = (long) LOOP.invokeExact(failing, 10);
            } catch (IllegalStateException e) {
                outcomes.add(e.getMessage() + ", runs " + RUNS + ", C saw " + SEEN.invoke());
            }
        }
        System.out.println(outcomes);
        System.out.println("caught inside " + LOOP.invoke(up("catchInner"), 2));
        try { LOOP.invoke(up("exhaust"), 2); } catch (OutOfMemoryError e) { System.out.println("out of memory"); }
        again = up("nest");
        try { LOOP.invoke(again, 1); } catch (StackOverflowError e) { System.out.println("overflow"); }
        RUNS.set(0);
        try {
            ON_THREAD.invoke(failing, 40, 1L << 20);
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage() + " from a pthread, runs " + RUNS + ", suppressed " + e.getSuppressed().length);
        }
        System.out.println("afterwards " + LOOP.invoke(failing, 3));
    }

    public static void main(String[] args) throws Throwable {
        MemorySegment one = up("one");
        long warm = (long) LOOP.invokeExact(one, 1000);
        switch (args[0]) {
            case "propagate" -> propagate();
            case "escape" -> LOOP.invoke(up("failAtThree"), 10);
            case "overflow" -> LOOP.invoke(again = up("nest"), 1);
            case "critical" -> Foreign.down("call_loop", DRIVER, Linker.Option.critical(false)).invoke(one, 1);
            case "freed" -> {
                long freed;
                try (Arena arena = Arena.ofConfined()) { freed = Foreign.up(Upcalls.class, "one", STEP, arena).address(); }
                for (int i = 0; i < 4095; i++) try (Arena arena = Arena.ofConfined()) { Foreign.up(Upcalls.class, "one", STEP, arena); }
                up("one");
                LOOP.invoke(MemorySegment.ofAddress(freed), 1);
            }
            case "signal" -> Foreign.down("from_signal_handler", FunctionDescriptor.ofVoid(ADDRESS)).invoke(one);
            case "JNI in a handler" -> Foreign.down("jni_in_signal_handler", FunctionDescriptor.ofVoid()).invoke();
            case "no stack" -> ON_THREAD.invoke(one, 1, 16L << 10);
            case "small stack" -> System.out.println("sum " + ON_THREAD.invoke(one, 1000, 48L << 10));
            case "no room" -> {
                MethodHandle target = MethodHandles.identity(int.class);
                try (Arena arena = Arena.ofConfined()) {
                    while (true) Foreign.LINKER.upcallStub(target, STEP, arena);
                } catch (OutOfMemoryError e) {
                    System.out.println(e.getMessage());
                }
                System.out.println("afterwards " + LOOP.invoke(up("one"), 3));
            }
            case "join at exit" -> {
                Foreign.down("join_at_exit", FunctionDescriptor.ofVoid(ADDRESS)).invoke(one);
                System.exit(7);
            }
            default -> throw new AssertionError(args[0]);
        }
    }
}
