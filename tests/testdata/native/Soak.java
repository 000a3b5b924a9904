import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.nio.file.*;

/**
 * Calls up from 256 pthreads, and from short-lived ones, while collections are forced.
 * The arguments are the seconds, and the number of short lives. After each of its
 * rounds it prints the wrong results, resident KiB, mappings and OS threads.
 */
public class Soak {
    static final int ROUNDS = 10;
    static final MethodHandle CROWD = Foreign.down("crowd", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT, JAVA_LONG));
    static final MethodHandle CHURN = Foreign.down("churn", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT));
    static final ThreadLocal<long[]> CALLS = ThreadLocal.withInitial(() -> new long[1]);

    /** C checks the result, which depends on this thread's own count and on a fresh object. */
    static long next(long id) {
        long[] fresh = new long[8 + (int) (id % 8)];
        fresh[7] = id * 31;
        return fresh[7] + CALLS.get()[0]++;
    }

    static long status(String key) throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith(key)).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    public static void main(String[] args) throws Throwable {
        long millis = (long) (Double.parseDouble(args[0]) * 1000 / ROUNDS);
        int lives = Integer.parseInt(args[1]) / ROUNDS;
        MemorySegment next = Foreign.up(Soak.class, "next", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG), Arena.global());
        Thread.ofPlatform().daemon().start(() -> {
            while (true) {
                System.gc();
                try { Thread.sleep(20); } catch (InterruptedException e) { return; }
            }
        });
        for (int round = 0; round < ROUNDS; round++) {
            long wrong = (long) CROWD.invokeExact(next, 256, millis) + (long) CHURN.invokeExact(next, lives);
            System.out.println(wrong + " " + status("VmRSS") + " " + Files.readAllLines(Path.of("/proc/self/maps")).size() + " " + status("Threads"));
        }
    }
}
