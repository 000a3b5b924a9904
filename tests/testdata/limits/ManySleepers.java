import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** In a heap that is full of virtual threads, they start more long sleeps than there is room for timers. It needs one carrier. */
public class ManySleepers {
    static final AtomicInteger ended = new AtomicInteger();
    static volatile boolean full, over;

    /** Leaves a stack chunk that is large enough for the sleep. */
    static void parkBelow(int depth, Object a, Object b) {
        if (depth > 0) parkBelow(depth - 1, a, b);
        else while (!full) LockSupport.park();
        Reference.reachabilityFence(a);
        Reference.reachabilityFence(b);
    }

    static void run() {
        parkBelow(1, null, null);
        while (!over) LockSupport.parkNanos(Long.MAX_VALUE);
        ended.incrementAndGet();
    }

    public static void main(String[] args) {
        Reference.reachabilityFence(ended.get()); // loading their classes takes heap
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < threads.length; i++) threads[i] = Thread.startVirtualThread(ManySleepers::run);
        for (Thread t : threads) while (t.getState() != Thread.State.WAITING) FullHeapWaits.pause();
        Thread carrier = Thread.getAllStackTraces().keySet().stream().filter(t -> t.getName().contains("-worker-")).findAny().get();
        carrier.getState();
        FullHeapWaits.fillHeap();
        full = true;
        for (Thread t : threads) LockSupport.unpark(t);
        // The one carrier stops when a thread has to sleep on it.
        while (carrier.getState() != Thread.State.TIMED_WAITING && carrier.getState() != Thread.State.WAITING) FullHeapWaits.pause();
        over = true;
        FullHeapWaits.hog = null;
        for (Thread t : threads) LockSupport.unpark(t);
        while (ended.get() < threads.length) FullHeapWaits.pause();
        System.out.println("all ended");
    }
}
