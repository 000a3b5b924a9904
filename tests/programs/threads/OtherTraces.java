// stress: 20000
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Threads take one another's stack traces while they run, park, allocate and end. */
public class OtherTraces {
    static volatile boolean running = true;
    static volatile Object sink;

    static void spin() { while (running) sink = new int[16]; }

    static void park() { while (running) LockSupport.park(); }

    static boolean shows(Thread thread, String method) {
        for (StackTraceElement frame : thread.getStackTrace()) if (frame.getMethodName().equals(method)) return true;
        return false;
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        Thread spinner = Thread.ofPlatform().start(OtherTraces::spin), parker = Thread.ofPlatform().start(OtherTraces::park);
        Thread virtual = Thread.ofVirtual().start(OtherTraces::spin);
        while (!shows(spinner, "spin") || !shows(parker, "park") || !shows(virtual, "spin")) Thread.yield();
        FutureTask<Integer> rival = new FutureTask<>(() -> {
            int seen = 0;
            for (int i = 0; i < 20; i++) seen += shows(main, "main") && shows(spinner, "spin") ? 1 : 0;
            return seen;
        });
        Thread other = Thread.ofPlatform().start(rival);
        int seen = 0;
        for (int i = 0; i < 20; i++) {
            seen += shows(spinner, "spin") && shows(parker, "park") && shows(virtual, "spin") ? 1 : 0;
            other.getStackTrace();
            Thread.ofPlatform().start(() -> {}).getStackTrace();
        }
        System.out.println(seen + " " + rival.get());
        running = false;
        LockSupport.unpark(parker);
        spinner.join();
        System.out.println("ended: " + spinner.getStackTrace().length);
    }
}
