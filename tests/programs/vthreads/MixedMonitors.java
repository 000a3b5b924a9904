// Platform, virtual and pinned threads share two monitors, under timeouts, interrupts and stack dumps.
// flags: -Djdk.virtualThreadScheduler.parallelism=3
// stress: 3000
import module java.base;

public class MixedMonitors {
    static final int PAIRS = 6, ITEMS = Integer.getInteger("items", 150);

    /** Holds one item. Only notify moves things on, unless a thread chose a timeout. */
    static class Slot {
        final Object tally = new Object();
        Integer item;
        long sum;

        void pause(Random random) {
            try { wait(random.nextInt(8) == 0 ? 1 : 0); } catch (InterruptedException e) { /* look again */ }
        }
        synchronized void put(int value, Random random) {
            while (item != null) pause(random);
            item = value;
            notifyAll();
        }
        synchronized int take(Random random) {
            synchronized (this) { while (item == null) pause(random); }
            int value = item;
            item = null;
            notifyAll();
            return value;
        }
        void add(int value, Random random) {
            synchronized (tally) {
                long before = sum;
                if (random.nextInt(4) == 0) Thread.yield();
                sum = before + value;
            }
        }
    }

    /** A stack walk runs its function under a native frame. */
    static void pinned(Runnable task) { StackWalker.getInstance().walk(frames -> { task.run(); return null; }); }

    public static void main(String[] args) throws InterruptedException {
        Slot slot = new Slot();
        List<Thread> threads = new ArrayList<>();
        for (int n = 0; n < 2 * PAIRS; n++) {
            Random random = new Random(n);
            Runnable work = n % 2 == 0
                ? () -> { for (int i = 1; i <= ITEMS; i++) slot.put(i, random); }
                : () -> { for (int i = 1; i <= ITEMS; i++) slot.add(slot.take(random), random); };
            threads.add(n < 3 ? Thread.ofPlatform().start(work) : Thread.startVirtualThread(n == 3 ? () -> pinned(work) : work));
        }
        Random random = new Random(1);
        for (int i = 0; i < ITEMS; i++) {
            Thread victim = threads.get(random.nextInt(threads.size()));
            if (random.nextBoolean()) victim.interrupt(); else victim.getStackTrace();
            Thread.yield();
        }
        for (Thread thread : threads) thread.join();
        System.out.println("every item counted once: " + (slot.sum == (long) PAIRS * ITEMS * (ITEMS + 1) / 2));
    }
}
