import java.lang.management.*;

/** A monitor that C has entered is among its thread's locks, though nobody contends for it. It does not keep its object alive. */
public class JniMonitor {
    static class Lock { }

    static native void enter(Object object);

    static native void exit(Object object);

    static void show() {
        long[] self = {Thread.currentThread().threadId()};
        System.out.print("locked:");
        for (MonitorInfo m : ManagementFactory.getThreadMXBean().getThreadInfo(self, true, false)[0].getLockedMonitors()) {
            System.out.print(" " + m.getClassName() + " at " + m.getLockedStackDepth());
        }
        System.out.println();
    }

    static java.lang.ref.WeakReference<Object> lockAndForget() {
        Object lock = new Lock();
        lock.hashCode();
        enter(lock);
        return new java.lang.ref.WeakReference<>(lock);
    }

    public static void main(String[] args) {
        System.loadLibrary("subject");
        Object lock = new Lock();
        synchronized (lock) { enter(lock); }
        System.gc();
        show();
        exit(lock);
        show();
        var forgotten = lockAndForget();
        System.gc();
        System.out.println("collected: " + forgotten.refersTo(null));
        show();
    }
}
