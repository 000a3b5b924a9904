import java.lang.management.*;

public class Clocks {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    public static native long toolTime();
    public static native int osThread();
    static native String dumpThreads();

    public static long id() { return Thread.currentThread().threadId(); }
    public static long time() { return THREADS.getCurrentThreadCpuTime(); }

    /** Spins until this thread's CPU time has grown by that much, and reports false if it does not. */
    public static boolean spend(long nanos) { return grows(id(), nanos); }

    /** The same, but it is another thread that reads the time. */
    public static boolean spendWatched(long nanos) {
        long id = id();
        var watcher = new java.util.concurrent.FutureTask<>(() -> grows(id, nanos));
        new Thread(watcher).start();
        while (!watcher.isDone()) Thread.onSpinWait();
        return watcher.resultNow();
    }

    static boolean grows(long id, long nanos) {
        long end = THREADS.getThreadCpuTime(id) + nanos, deadline = System.nanoTime() + 20_000_000_000L;
        while (THREADS.getThreadCpuTime(id) < end) {
            if (System.nanoTime() > deadline) return false;
        }
        return true;
    }

    public static boolean dumpHasOSThread() { return dumpThreads().contains("#" + id() + " [" + osThread() + "]"); }
}
