// Litmus tests. Each line counts outcomes that the Java memory model forbids.
// stress: 50000
import module java.base;

public class MemoryModel {
    static final int N = 300_000;
    static class Cell { volatile int x, y; int data, r1, r2; }
    static class Frozen { final int[] a; Frozen(int n) { a = new int[] {n, -n}; } }
    static volatile long wide; static volatile boolean stop;
    static Frozen published = new Frozen(1);
    static byte left, right;
    static long laps;
    static void both(Task a, Task b) throws Exception { Thread t = go(Thread.ofPlatform(), a); b.run(); t.join(); }
    static void meet(AtomicInteger gate, int i) { if (i % 500 == 0) { gate.incrementAndGet(); for (int spins = 0; gate.get() < (i / 500 + 1) * 2; spins++) if (spins > 2000) LockSupport.parkNanos(1); } }
    public static void main(String[] args) throws Exception {
        Cell[] cells = Stream.generate(Cell::new).limit(N).toArray(Cell[]::new);
        AtomicInteger gate = new AtomicInteger(), bad = new AtomicInteger();
        both(() -> { for (int i = 0; i < N; i++) { meet(gate, i); Cell c = cells[i]; c.x = 1; c.r1 = c.y; } }, () -> { for (int i = 0; i < N; i++) { meet(gate, i); Cell c = cells[i]; c.y = 1; c.r2 = c.x; } });
        p("store buffering", Arrays.stream(cells).filter(c -> c.r1 + c.r2 == 0).count());
        both(() -> { for (Cell c : cells) { c.data = 9; c.x = 2; } }, () -> { for (Cell c : cells) { int early = c.data; while (c.x != 2) Thread.onSpinWait(); if (c.data != 9 || early > 9) bad.incrementAndGet(); } });
        p("message passing", bad.getAndSet(0));
        both(() -> { for (int i = 0; i < N; i++) wide = -(i & 1); }, () -> { for (int i = 0; i < N; i++) { long w = wide; if (w != 0 && w != -1) bad.incrementAndGet(); } });
        p("torn volatile long", bad.getAndSet(0));
        both(() -> { for (int i = 1; i < N; i++) published = new Frozen(i); }, () -> { for (int i = 0; i < N; i++) { int[] a = published.a; if (a == null || a[0] == 0 || a[0] != -a[1]) bad.incrementAndGet(); } });
        p("half-built final field", bad.getAndSet(0));
        byte[] pair = new byte[2];
        both(() -> { for (int i = 0; i < N; i++) { pair[0]++; left++; wide = 0; } }, () -> { for (int i = 0; i < N; i++) { pair[1]++; right++; wide = 0; } });
        p("word tearing", pair[0] - (byte) N, pair[1] - (byte) N, left - (byte) N, right - (byte) N);
        both(() -> { while (laps < 5_000_000) Thread.sleep(1); stop = true; }, () -> { while (!stop) laps++; });
        p("volatile read is not hoisted", stop);
    }

    interface Task { void run() throws Exception; }
    static Thread go(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { p("unexpected", e.getClass()); } });
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
