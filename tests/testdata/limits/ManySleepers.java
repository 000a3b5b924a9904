import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** In a heap that is full of virtual threads, they start more long sleeps than there is room for timers. It needs one carrier. */
public class ManySleepers {
    static final AtomicInteger ended = new AtomicInteger();
    static volatile boolean full, over;

    static void run() {
        while (!full) LockSupport.park();
        while (!over) LockSupport.parkNanos(Long.MAX_VALUE);
        ended.incrementAndGet();
    }

    public static void main(String[] args) {
        ended.get(); // resolving a class takes heap
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < threads.length; i++) threads[i] = Thread.startVirtualThread(ManySleepers::run);
        for (Thread t : threads) while (t.getState() != Thread.State.WAITING) FullHeapWaits.pause();
        Thread carrier = Thread.getAllStackTraces().keySet().stream().filter(t -> t.getName().contains("-worker-")).findAny().get();
        FullHeapWaits.fillHeap();
        full = true;
        for (Thread t : threads) LockSupport.unpark(t);
        // The one carrier stops when a thread has to sleep on it.
        while (carrier.getState() == Thread.State.RUNNABLE) FullHeapWaits.pause();
        over = true;
        FullHeapWaits.hog = null;
        for (Thread t : threads) LockSupport.unpark(t);
        while (ended.get() < threads.length) FullHeapWaits.pause();
        System.out.println("all ended");
    }
}
