import java.util.concurrent.locks.LockSupport;

/** In a full heap a virtual thread blocks with more frames than ever before. The lock's owner still gets the one carrier. */
public class FullHeapBlocking {
    static final Object lock = new Object();
    static volatile boolean full, blocked;

    static void enterBelow(int depth) {
        if (depth > 0) enterBelow(depth - 1);
        else synchronized (lock) { }
    }

    static void await(Thread t, Thread.State state) {
        while (t.getState() != state) FullHeapWaits.pause();
    }

    public static void main(String[] args) {
        FullHeapWaits.pause(); // resolving a class takes heap
        Thread owner = Thread.startVirtualThread(() -> { synchronized (lock) { while (!blocked) LockSupport.park(); } });
        await(owner, Thread.State.WAITING);
        Thread rival = Thread.startVirtualThread(() -> {
            while (!full) LockSupport.park();
            enterBelow(500);
        });
        await(rival, Thread.State.WAITING);
        FullHeapWaits.fillHeap();
        full = true;
        LockSupport.unpark(rival);
        await(rival, Thread.State.BLOCKED);
        FullHeapWaits.hog = null;
        blocked = true;
        LockSupport.unpark(owner);
        await(rival, Thread.State.TERMINATED);
        System.out.println("all ended");
    }
}
