import java.lang.management.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that wait in each way while the heap is full all go on. */
public class FullHeapWaits {
    static volatile Object[] hog;
    static volatile boolean full;
    static final AtomicInteger ended = new AtomicInteger();
    static final Object lock = new Object();

    interface Wait { void run() throws Exception; }

    static void fillHeap() {
        for (int size = 1 << 16; size >= 1; size /= 4) fillWith(size);
        // Each failure leaves a little room, so it takes many to use up the last of it.
        for (int i = 0; i < 30; i++) fillWith(1);
    }

    static void fillWith(int size) {
        try {
            while (true) { Object[] more = new Object[size]; more[0] = hog; hog = more; }
        } catch (OutOfMemoryError e) { }
    }

    static void pause() { LockSupport.parkNanos(1_000_000); }

    static Thread start(Wait wait) {
        Thread t = Thread.startVirtualThread(() -> {
            // The first round leaves a stack chunk that fits, so that unmounting needs no memory.
            for (int round = 0; round < 3; round++) {
                try {
                    wait.run();
                } catch (Exception | OutOfMemoryError e) { }
                while (!full) LockSupport.park();
            }
            ended.incrementAndGet();
        });
        while (t.getState() != Thread.State.WAITING) pause();
        return t;
    }

    public static void main(String[] args) throws Exception {
        Wait[] waits = {
            () -> Thread.sleep(1),
            () -> LockSupport.parkNanos(1000),
            () -> Thread.yield(),
            () -> { synchronized (lock) { lock.wait(1); } },
        };
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < threads.length; i++) threads[i] = start(waits[i % waits.length]);
        ended.get();
        fillHeap();
        full = true;
        for (Thread t : threads) LockSupport.unpark(t);
        while (ended.get() < threads.length) pause();
        hog = null;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) pool.getPeakUsage();
        System.out.println("all ended");
    }
}
