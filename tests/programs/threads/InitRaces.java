// One thread initializes a class; the others wait and then see all of it, or its failure.
// stress: 500
import module java.base;

public class InitRaces {
    static final AtomicInteger runs = new AtomicInteger();
    static final Queue<Thread> racers = new ConcurrentLinkedQueue<>();
    /** Holds up an initializer until every racer is in the body of the race, or has wrongly got past it. */
    static void slow() {
        runs.incrementAndGet();
        while (racers.size() < 6) LockSupport.parkNanos(1_000_000);
        for (Thread t : racers) while (t.isAlive() && !isInBody(t)) LockSupport.parkNanos(1_000_000);
    }
    static boolean isInBody(Thread t) {
        for (StackTraceElement frame : t.getStackTrace()) if (frame.getMethodName().startsWith("lambda$main")) return true;
        return false;
    }
    static class Slow {
        static int value, warm;
        static int get() { return value; }
        final int seen = value;
        static { for (int i = 0; i < 200_000; i++) warm += read(i % 3); slow(); value = 42; } // links and heats the readers too early
    }
    static int read(int how) { return how == 0 ? Slow.value : how == 1 ? Slow.get() : new Slow().seen; }
    static class Failing { static int value; static { slow(); if (true) throw new IllegalStateException(); } }
    static class Parent { static int value; static { slow(); value = 7; } }
    static class Left extends Parent { static int copy = value; }
    static class Right extends Parent { static int copy = value; }
    static class Unlocked { static int value = 5; }
    static void race(String label, IntUnaryOperator body) throws Exception {
        runs.set(0);
        racers.clear();
        Queue<String> seen = new ConcurrentLinkedQueue<>();
        CyclicBarrier start = new CyclicBarrier(6);
        for (Thread t : IntStream.range(0, 6).mapToObj(i -> go(Thread.ofPlatform(), () -> {
            start.await();
            racers.add(Thread.currentThread());
            if (i > 2) while (runs.get() == 0) Thread.yield();
            if (i == 5) Thread.currentThread().interrupt();
            try { seen.add("" + body.applyAsInt(i)); } catch (Error e) { seen.add(e.getClass().getSimpleName()); }
            if (i == 5) seen.add("interrupt kept " + Thread.interrupted());
        })).toList()) t.join();
        p(label, runs, seen.stream().sorted().toList());
    }
    public static void main(String[] args) throws Exception {
        race("slow", i -> read(i % 3));
        race("failing", i -> Failing.value);
        race("siblings", i -> i % 2 == 0 ? Left.copy : Right.copy);
        synchronized (Unlocked.class) { go(Thread.ofPlatform(), () -> p("the class's monitor is not its initialization lock", Unlocked.value)).join(); }
    }

    interface Task { void run() throws Exception; }
    static Thread go(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { p("unexpected", e.getClass()); } });
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
