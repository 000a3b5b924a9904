import com.sun.jna.*;
import com.sun.jna.ptr.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** JNA's mappings, and its callbacks on Java's threads and on C's. */
public class Jna {
    public interface Comparison extends Callback { int compare(Pointer a, Pointer b); }
    public interface Start extends Callback { Pointer run(Pointer argument); }

    @Structure.FieldOrder({"quot", "rem"})
    public static class Division extends Structure implements Structure.ByValue { public long quot, rem; }

    public interface C extends Library {
        void qsort(int[] base, long count, long size, Comparison by);
        int snprintf(byte[] buffer, long size, String format, Object... args);
        Division ldiv(long a, long b);
        int close(int descriptor) throws LastErrorException;
        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);
        int pthread_join(long thread, PointerByReference result);
    }

    static class Direct {
        static { Native.register("m"); }
        static native double pow(double x, double y);
    }

    static long onThreads(C c, Start start) {
        long sum = 0;
        for (int round = 0; round < 20; round++) {
            var threads = new LongByReference[16];
            for (int i = 0; i < threads.length; i++) c.pthread_create(threads[i] = new LongByReference(), null, start, new Pointer(i + 1));
            System.gc();
            for (LongByReference thread : threads) {
                var result = new PointerByReference();
                c.pthread_join(thread.getValue(), result);
                sum += Pointer.nativeValue(result.getValue());
            }
        }
        java.lang.ref.Reference.reachabilityFence(start);
        return sum;
    }

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        int[] numbers = new Random(1).ints(500).toArray();
        c.qsort(numbers, numbers.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        byte[] text = new byte[64];
        c.snprintf(text, text.length, "%d %s %.2f", 42, "text", 1.5);
        Division d = c.ldiv(47, 5);
        System.out.println(Arrays.hashCode(numbers) + " " + Native.toString(text) + " " + d.quot + " " + d.rem + " " + Direct.pow(2, 10));
        try { c.close(-1); } catch (LastErrorException e) { System.out.println("errno " + e.getErrorCode()); }

        Set<Thread> seen = ConcurrentHashMap.newKeySet();
        var daemons = new AtomicLong();
        Start start = argument -> {
            seen.add(Thread.currentThread());
            if (Thread.currentThread().isDaemon()) daemons.incrementAndGet();
            return new Pointer(Pointer.nativeValue(argument) * 3);
        };
        System.out.println("attached for each call: " + onThreads(c, start) + " " + seen.size() + " " + daemons);
        Start kept = start::run;
        Native.setCallbackThreadInitializer(kept, new CallbackThreadInitializer(true, false, "kept"));
        System.out.println("attached until exit: " + onThreads(c, kept) + " " + seen.size() + " " + daemons);
        System.out.println("alive " + seen.stream().filter(Thread::isAlive).count());
    }
}
