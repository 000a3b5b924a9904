// Daemon threads in call-free loops must not hold up a collection, a stack trace, other threads or the exit.
// stress: 2000
import module java.base;

public class Spinners {
    static volatile boolean stop;
    static long sink, laps;
    static void forever() { for (;;) {} }
    static void counted() { long x = 1; for (int i = 0; i < Integer.MAX_VALUE; i++) for (int j = 0; j < Integer.MAX_VALUE; j++) for (long k = 0; k < Long.MAX_VALUE; k++) x = x * 31 + k; sink = x; }
    static void holding() { int[] mine = {1, 2, 3}; long n = 0; while (!stop) { mine[0]++; laps = ++n; } p("array held in a local survived", mine[0] == (int) (n + 1), mine[2]); }
    public static void main(String[] args) throws Exception {
        Map<String, Thread> spinners = new TreeMap<>();
        Map.<String, Task>of("forever", Spinners::forever, "counted", Spinners::counted, "holding", Spinners::holding).forEach((name, task) -> spinners.put(name, go(Thread.ofPlatform().daemon(), task)));
        for (var e : spinners.entrySet()) awaitIn(e.getValue(), e.getKey());
        while (laps < 5_000_000) Thread.sleep(1); // enough for the loops to be compiled
        for (int i = 0; i < 3; i++) { churn(20); System.gc(); p("collected", i); }
        for (var e : spinners.entrySet()) {
            awaitIn(e.getValue(), e.getKey());
            p("found in " + e.getKey(), e.getValue().getState());
        }
        stop = true;
        spinners.get("holding").join();
        go(Thread.ofPlatform().daemon(), () -> { try { Thread.sleep(1_000_000); } finally { p("a daemon's finally must not run"); } });
        go(Thread.ofPlatform().daemon(), () -> Pipe.open().source().read(ByteBuffer.allocate(1)));
        p("main returns");
    }

    static void awaitIn(Thread thread, String method) throws InterruptedException {
        while (Arrays.stream(thread.getStackTrace()).noneMatch(f -> f.getMethodName().equals(method))) Thread.sleep(5);
    }
    interface Task { void run() throws Exception; }
    static Thread go(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { p("unexpected", e.getClass()); } });
    }
    static volatile Object garbage;
    static void churn(int megabytes) {
        for (int i = 0; i < megabytes * 1024; i++) garbage = (i & 1) == 0 ? new byte[1000] : new Object[250];
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
