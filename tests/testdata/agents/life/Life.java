import java.net.*;
import java.util.concurrent.locks.LockSupport;

/** What life.c learns of the VM's start, of virtual threads, and of classes and threads that are no more. */
public class Life {
    static native void printStart(Thread platform, Thread unstarted);
    static native void follow(boolean on);
    static native void suspend(Thread thread, boolean on);
    static native int unloaded();
    static native int owned();
    static native void printStates(Thread mounted);
    static native int raw(boolean enter);

    static class Brief {}

    static final Object LOCK = new Object();
    static volatile int stage;
    static volatile boolean over;

    static void await(Thread thread, int reached, Thread.State state) throws InterruptedException {
        while (stage != reached || thread.getState() != state) Thread.sleep(1);
    }

    static void live() {
        Thread.yield();
        stage = 1;
        LockSupport.park();
        stage = 2;
        synchronized (LOCK) {
            stage = 3;
            try {
                LOCK.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static void transitions(String name) throws InterruptedException {
        Thread thread = Thread.ofVirtual().name(name).unstarted(Life::live);
        synchronized (LOCK) {
            thread.start();
            await(thread, 1, Thread.State.WAITING);
            LockSupport.unpark(thread);
            await(thread, 2, Thread.State.BLOCKED);
        }
        await(thread, 3, Thread.State.WAITING);
        synchronized (LOCK) { LOCK.notify(); }
        thread.join();
    }

    /** Asking for a running virtual thread's state takes a lock. Nobody may be suspended with it. */
    static void suspensions() throws InterruptedException {
        Thread target = Thread.ofVirtual().start(() -> { for (stage = -1; !over; ) Thread.onSpinWait(); });
        await(target, -1, Thread.State.RUNNABLE);
        Thread asker = Thread.ofPlatform().start(() -> { while (!over) target.getState(); });
        for (int i = 0; i < 30; i++) {
            suspend(asker, true);
            target.getState();
            suspend(asker, false);
            Thread.sleep(1);
        }
        target.interrupt();
        printStates(target);
        over = true;
        asker.join();
        target.join();
    }

    /** A virtual thread keeps its carrier while it holds a raw monitor. Its description says whether it has one. */
    static void pinning() throws InterruptedException {
        Thread thread = Thread.startVirtualThread(() -> {
            raw(true);
            for (stage = 4; stage == 4; ) LockSupport.park();
            System.out.println("left with " + raw(false));
            for (stage = 6; stage == 6; ) LockSupport.park();
        });
        for (int parked : new int[] {4, 6}) {
            await(thread, parked, Thread.State.WAITING);
            System.out.println("has a carrier: " + thread.toString().contains("@"));
            stage++;
            LockSupport.unpark(thread);
        }
        thread.join();
    }

    /** Only an agent can tell whether this object and its lock exist. */
    static int lockLocally() {
        synchronized (new Object()) { return owned(); }
    }

    static void loadBriefly() throws Exception {
        try (var loader = new URLClassLoader(new URL[] {Life.class.getResource("/")}, null)) {
            Class.forName("Life$Brief", true, loader);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("life");
        printStart(Thread.currentThread(), Thread.ofVirtual().unstarted(() -> {}));

        // The transitions are compiled before anyone asks for their events.
        transitions("warm");
        for (int i = 0; i < Integer.getInteger("laps"); i++) Thread.startVirtualThread(Thread::yield).join();
        follow(true);
        transitions("subject");
        follow(false);
        suspensions();
        pinning();
        int locks = 0;
        for (int i = 0; i < 100; i++) locks += lockLocally();
        System.out.println(locks + " locks");

        loadBriefly();
        while (unloaded() == 0) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("unloaded " + unloaded());
        try {
            new Thread(null, () -> {}, "vast", 1L << 55).start();
        } catch (OutOfMemoryError e) {
            System.out.println("no thread");
        }
    }
}
