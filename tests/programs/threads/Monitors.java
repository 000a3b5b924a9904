// Mutual exclusion, recursion, wait and notify.
// stress: 500
import module java.base;

public class Monitors {
    static int count, turn, woken; static boolean open;
    static synchronized void bump() { count++; }
    static void nested(Object lock, int depth) throws InterruptedException {
        synchronized (lock) { if (depth > 0) nested(lock, depth - 1); else while (!open) lock.wait(); }
    }
    static List<Thread> many(int n, IntFunction<Task> task) { return IntStream.range(0, n).mapToObj(i -> go(Thread.ofPlatform(), task.apply(i))).toList(); }
    public static void main(String[] args) throws Exception {
        for (Thread t : many(4, i -> () -> { for (int n = 0; n < 100_000; n++) if (i < 2) bump(); else synchronized (Monitors.class) { count++; } })) t.join();
        p("static method and class literal share a lock", count);
        Object lock = new int[0];
        for (Thread t : many(3, i -> () -> { for (int n = 0; n < 1000; n++) synchronized (lock) { while (turn % 3 != i) lock.wait(); turn++; lock.notifyAll(); } })) t.join();
        p("round robin", turn);
        Thread deep = go(Thread.ofPlatform(), () -> { synchronized (lock) { nested(lock, 1000); p("still held after wait", Thread.holdsLock(lock)); } p("then free", Thread.holdsLock(lock)); });
        reach(deep, Thread.State.WAITING);
        synchronized (lock) { open = true; lock.notify(); reach(deep, Thread.State.BLOCKED); p("wait released 1,002 holds; notified thread", deep.getState()); }
        deep.join();
        List<Thread> waiters = many(5, i -> () -> { synchronized (lock) { while (turn != -1) lock.wait(); woken++; } });
        for (Thread t : waiters) reach(t, Thread.State.WAITING);
        synchronized (lock) { turn = -1; for (int i = 0; i < 5; i++) lock.notify(); }
        for (Thread t : waiters) t.join();
        p("five notifies wake five", woken);
        v("wait without the lock", lock::wait);
        v("notifyAll without the lock", lock::notifyAll);
        synchronized (lock) {
            v("negative timeout", () -> lock.wait(-1));
            long start = System.nanoTime();
            lock.wait(30);
            p("timed wait", System.nanoTime() - start >= 25_000_000);
            go(Thread.ofPlatform(), () -> v("notify from another thread", lock::notify)).join();
        }
        Object[] locks = Stream.generate(Object::new).limit(50_000).toArray();
        int[] cells = new int[locks.length];
        for (Thread t : many(3, i -> () -> { for (int n = 0; n < locks.length; n++) synchronized (locks[n]) { cells[n]++; if (i == 0) locks[n].hashCode(); if (i == 1) locks[n].notify(); } })) t.join();
        p("many monitors", IntStream.of(cells).sum());
    }

    interface Action { void run() throws Throwable; }
    static void v(String label, Action action) {
        try { action.run(); p(label, "ok"); } catch (Throwable e) { p(label, "threw " + names(e)); }
    }
    /** The exception's class, and its cause's where the cause is part of the contract. */
    static String names(Throwable e) {
        boolean wraps = e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError || e instanceof BootstrapMethodError
                || e instanceof ExecutionException || e instanceof UndeclaredThrowableException;
        return e.getClass().getName() + (wraps && e.getCause() != null ? " <- " + names(e.getCause()) : "");
    }
    interface Task { void run() throws Exception; }
    static Thread go(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { p("unexpected", e.getClass()); } });
    }
    static void reach(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
