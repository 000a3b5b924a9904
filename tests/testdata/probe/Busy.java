import java.lang.management.ManagementFactory;

/** Spends known shares of its time and memory. The tests find lines by the comments on them. */
public class Busy {
    static volatile long sink;
    static volatile Object kept;

    static long stir(long x) {
        return Long.remainderUnsigned(x * 6364136223846793005L, x | 1) + x / ((x >>> 40) | 1) + 12345; // stir
    }

    static long spin(long x) {
        for (int i = 0; i < 10_000; i++) {
            x = stir(x); // spin
        }
        return x;
    }

    // Linux fires CPU timers on its tick, and may switch threads when one reads its CPU clock. On a busy
    // machine, a thread that read it often would dodge the ticks, and get a few samples of great weight.
    static void work(long millis) {
        var clock = ManagementFactory.getThreadMXBean();
        for (long end = clock.getCurrentThreadCpuTime() + millis * 1_000_000, left; (left = end - clock.getCurrentThreadCpuTime()) > 0; ) {
            for (long start = System.nanoTime(); System.nanoTime() - start < Math.max(left, 20_000_000); ) {
                for (int i = 0; i < 10; i++) sink = spin(sink); // work
            }
        }
    }

    static void much() { work(600); }

    static void little() { work(200); }

    static void allocate() {
        for (int i = 0; i < 10_000; i++) {
            for (int j = 0; j < 100; j++) kept = new long[6]; // small
            kept = new byte[12_800 - 16]; // large
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("allocate")) {
            allocate();
            return;
        }
        Thread sleeper = new Thread(() -> {
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                little();
            }
        });
        sleeper.start();
        much();
        sleeper.interrupt();
        sleeper.join();
        System.exit(7);
    }
}
