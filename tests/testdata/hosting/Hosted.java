import java.lang.management.ManagementFactory;

/** The Java half of host.c. Each method that C calls takes an int and returns one. */
public class Hosted {
    static volatile Object sink;

    static native int twice(int n);

    static void say(Object text) {
        System.out.println(text);
        System.out.flush();
    }

    static int describeThread(int unused) {
        Thread t = Thread.currentThread();
        say("Java runs on " + t.getName() + " in " + t.getThreadGroup().getName() + ", daemon " + t.isDaemon());
        return 0;
    }

    static int showOptions(int unused) {
        say("p=" + System.getProperty("p") + " q=" + System.getProperty("q") + " " + ManagementFactory.getRuntimeMXBean().getInputArguments());
        return 0;
    }

    /** Allocates, calls back to C, and makes compiled code fault on null. */
    static int work(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sink = new int[200];
            try {
                sum += twice(length(i == rounds - 1 ? null : "ab"));
            } catch (NullPointerException e) {
                sum++;
            }
        }
        System.gc();
        return sum;
    }

    static int length(String s) { return s.length(); }

    static int overflow(int depth) {
        try {
            return overflow(depth + 1) + 1;
        } catch (StackOverflowError e) {
            return -depth;
        }
    }

    static int fail(int unused) { throw new IllegalStateException("from Java"); }

    static int addHook(int unused) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> say("shutdown hook")));
        return 0;
    }

    /** Leaves DestroyJavaVM a thread to wait for, a hook to run, and a daemon that never ends. */
    static int leaveWork(int unused) {
        addHook(0);
        Thread.ofPlatform().daemon().start(() -> {
            while (true) java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
        });
        Thread.ofPlatform().daemon(false).start(() -> {
            try {
                Thread.sleep(200);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            say("last thread");
        });
        return 0;
    }

    static int exit(int status) {
        addHook(0);
        System.exit(status);
        return 0;
    }

    static int spawn(int unused) throws Exception { return new ProcessBuilder("sh", "-c", "exit 7").start().waitFor(); }

    static native int shared();

    static int loadShared(int unused) {
        System.load(System.getProperty("shared"));
        return shared();
    }

    static int whereabouts(int unused) {
        say(System.getProperty("java.vm.name").split(" ")[0] + " in " + System.getProperty("java.home"));
        return 0;
    }
}
