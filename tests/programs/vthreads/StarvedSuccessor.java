// A free monitor must not wait for an unmounted thread while the only carrier waits for the monitor.
// stress: 2000
// flags: -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
public class StarvedSuccessor {
    static final Object lock = new Object();

    /** A class initializer pins the thread that runs it. */
    static class Entering {
        static { synchronized (lock) { System.out.println("a pinned thread enters"); } }
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread unmounted, pinned;
        synchronized (lock) {
            unmounted = Thread.startVirtualThread(() -> { synchronized (lock) { } });
            await(unmounted, Thread.State.BLOCKED);
            pinned = Thread.startVirtualThread(Entering::new);
            await(pinned, Thread.State.BLOCKED);
        }
        pinned.join();
        unmounted.join();
        System.out.println("both end");
    }
}
