// A virtual thread's stack trace has the same frames whether or not it is mounted.
import java.util.concurrent.locks.LockSupport;

public class UnmountedTraces {
    static final Object lock = new Object();

    static void show(String what, Thread.State state, Runnable body) throws Exception {
        Thread t = Thread.startVirtualThread(body);
        while (t.getState() != state) Thread.sleep(1);
        StringBuilder line = new StringBuilder(what + ":");
        for (StackTraceElement e : t.getStackTrace()) line.append(' ').append(e.getMethodName());
        System.out.println(line);
    }

    static void await(long millis) {
        synchronized (lock) {
            try { lock.wait(millis); } catch (InterruptedException e) { }
        }
    }

    static synchronized void locked() { }

    public static void main(String[] args) throws Exception {
        show("parked", Thread.State.WAITING, () -> LockSupport.park());
        show("parked for a time", Thread.State.TIMED_WAITING, () -> LockSupport.parkNanos(Long.MAX_VALUE));
        show("asleep", Thread.State.TIMED_WAITING, () -> { try { Thread.sleep(1_000_000); } catch (InterruptedException e) { } });
        show("waiting", Thread.State.WAITING, () -> await(0));
        show("waiting for a time", Thread.State.TIMED_WAITING, () -> await(1_000_000));
        synchronized (lock) { show("blocked", Thread.State.BLOCKED, () -> { synchronized (lock) { } }); }
        synchronized (UnmountedTraces.class) { show("blocked at a method", Thread.State.BLOCKED, UnmountedTraces::locked); }
    }
}
