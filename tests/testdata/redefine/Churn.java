import java.lang.instrument.ClassDefinition;
import java.nio.file.*;
import java.util.concurrent.Semaphore;

/** Replaces one class again and again, running it each time, and prints the resident memory in KiB after each fifth. */
public class Churn {
    static int use(int n) { return Bodies.small(n) + Bodies.busy(n, () -> {}).length(); }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        ClassDefinition[] versions = {new ClassDefinition(Bodies.class, Swap.bytes(2, Bodies.class)), new ClassDefinition(Bodies.class, Swap.bytes(1, Bodies.class))};
        var resume = new Semaphore(0);
        Thread parked = Thread.ofVirtual().start(() -> System.out.println("parked " + Bodies.busy(1, resume::acquireUninterruptibly)));
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        Throwable[] early = new Throwable[1];
        Swap.to(2, Bodies.class);
        Bodies.busy(0, () -> early[0] = new Throwable());
        Swap.to(1, Bodies.class);

        for (int i = 1; i <= count; i++) {
            Swap.instrumentation.redefineClasses(versions[(i - 1) % 2]);
            for (int n = i % 5 == 0 ? 120 : 1; n > 0; n--) use(n); // now and then, often enough to be compiled
            if (i % 15 == 0) Thread.ofVirtual().start(() -> Bodies.busy(0, Thread::yield)).join();
            if (i % (count / 5) == 0) {
                System.out.println("rss " + Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith("VmRSS")).findAny().get().split("\\s+")[1]);
            }
        }
        resume.release();
        parked.join();
        System.out.println("freed " + early[0].getStackTrace()[1]);
    }
}
