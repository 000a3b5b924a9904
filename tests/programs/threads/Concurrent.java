// java.util.concurrent under contention, then 2,000 threads alive at once.
// stress: 5000
import module java.base;

public class Concurrent {
    static long guarded, stamped;
    static int fib(int n) { if (n < 12) return n < 2 ? n : fib(n - 1) + fib(n - 2); var half = ForkJoinTask.adapt(() -> fib(n - 1)).fork(); return fib(n - 2) + half.join(); }
    public static void main(String[] args) throws Exception {
        var map = new ConcurrentHashMap<Integer, Long>(); var sorted = new ConcurrentSkipListSet<Integer>(); var adder = new LongAdder();
        var lock = new ReentrantLock(); var stamp = new StampedLock(); var queue = new ArrayBlockingQueue<Integer>(8); var phaser = new Phaser(4);
        try (var pool = Executors.newFixedThreadPool(4)) {
            for (int id : new int[] {0, 1, 2, 3}) pool.submit(() -> {
                for (int i = 0; i < 4000; i++) {
                    map.merge(i % 1500, 1L, Long::sum); sorted.add(i * (id + 1));
                    lock.lock(); guarded++; lock.unlock();
                    long s = stamp.writeLock(); stamped += id; stamp.unlockWrite(s);
                    if (id < 2) queue.put(i); else adder.add(queue.take());
                    if (i % 500 == 0) phaser.arriveAndAwaitAdvance();
                }
                return null;
            });
        }
        p("totals", map.size(), map.reduceValues(1, Long::sum), sorted.size(), guarded, stamped, adder, phaser.getPhase());
        try (var pool = new ForkJoinPool(3)) { p("fork/join", pool.submit(() -> fib(25)).get()); }
        p("futures", CompletableFuture.supplyAsync(() -> 6).thenCombineAsync(CompletableFuture.supplyAsync(() -> 0), (a, b) -> a / b).exceptionally(e -> e.getCause() instanceof ArithmeticException ? -1 : -2).get());
        t("timeout", () -> new CompletableFuture<>().orTimeout(20, TimeUnit.MILLISECONDS).get());
        var inherited = new InheritableThreadLocal<Integer>(); var arrived = new CountDownLatch(2000); var release = new CountDownLatch(1); var sum = new AtomicLong();
        List<Thread> crowd = new ArrayList<>();
        for (int i = 0; i < 2000; i++) { inherited.set(i); crowd.add(go(Thread.ofPlatform(), () -> { long[] mine = {inherited.get()}; arrived.countDown(); release.await(); sum.addAndGet(mine[0]); })); }
        arrived.await();
        System.gc();
        p("alive", crowd.stream().filter(Thread::isAlive).count(), crowd.stream().map(Thread::threadId).distinct().count());
        release.countDown();
        for (Thread t : crowd) t.join();
        p("their sum", sum);
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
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
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
