import module java.base;

/** Calls that do not end by themselves. Each tells started that it has begun. */
public class Runaway {
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final Semaphore never = new Semaphore(0);
    public static volatile int cleanups;
    public static volatile boolean initializerMayEnd;
    static volatile Runnable initializing;
    static long count;

    public static void run(String how, Runnable started) throws Exception {
        synchronized (monitor) {
            lock.lock();
            try (AutoCloseable _ = () -> cleanups++) {
                if (how.equals("initializer")) initializing = started; else started.run();
                switch (how) {
                    case "loop" -> spin();
                    case "recursion" -> count = fibonacci(90);
                    case "regex" -> Pattern.matches("(.*a){25}b", "a".repeat(200));
                    case "sleep" -> Thread.sleep(Long.MAX_VALUE);
                    case "join" -> new CompletableFuture<>().join();
                    case "acquire" -> never.acquireUninterruptibly();
                    case "initializer" -> { count = Slow.value; spin(); }
                    case "catch" -> { while (true) try { spin(); } catch (Throwable ignored) { } }
                    default -> throw new IllegalArgumentException(how);
                }
                cleanups = -100;
            } finally {
                cleanups++;
                lock.unlock();
            }
        }
    }

    static void spin() { while (true) count++; }

    static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static class Slow {
        static final int value;
        static {
            initializing.run();
            try {
                while (!initializerMayEnd) Thread.sleep(1);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            value = 7;
        }
    }

    public static int initialized() { return Slow.value; }

    public static boolean isFree() {
        synchronized (monitor) { return !lock.isLocked() && !Thread.interrupted(); }
    }
}
