// stress: 20000
// Code that gets hot inside a static initializer may use the class at once. Other threads that run the same code must still wait.
import java.util.concurrent.CountDownLatch;

public class HotInitializer {
    static final int WAYS = 6, CALLS = 60_000;
    /** It is outside the classes under test, so that reading it does not wait for them. */
    static volatile boolean finished;

    static class Table {
        static int counter, written;
        static final int[] CELLS = new int[64];
        static final long DIGEST;
        static final Object LAST;

        static {
            long sum = 0;
            for (int i = 0; i < 200_000; i++) sum += CELLS[i & 63] += step(i) + counter++;
            sum += contend(new TableUser(new Table()));
            DIGEST = sum;
            LAST = "set";
            finished = true;
        }

        static int step(int i) { return i * 7 >> 2; }
        static long finals() { return DIGEST + (LAST == null ? 0 : 1); }
        int throughInstance() { return counter; }
    }

    static class Doomed {
        static int counter, written;

        static {
            contend(new DoomedUser());
            finished = true;
            if (counter == 0) throw new IllegalStateException("the initializer fails");
        }

        static int step(int i) { return i + 1; }
    }

    interface User { long use(int way, int i); }

    static class DoomedUser implements User {
        public long use(int way, int i) {
            return switch (way % 4) {
                case 0 -> Doomed.counter;
                case 1 -> Doomed.written = i;
                case 2 -> Doomed.step(i);
                default -> new Doomed() == null ? 0 : 1;
            };
        }
    }

    record TableUser(Table early) implements User {
        public long use(int way, int i) {
            return switch (way) {
                case 0 -> Table.counter;
                case 1 -> Table.written = i;
                case 2 -> Table.step(i);
                case 3 -> new Table() == null ? 0 : 1;
                case 4 -> early.throughInstance();
                default -> Table.finals();
            };
        }
    }

    static final Thread[] rivals = new Thread[WAYS];
    static final String[] outcomes = new String[WAYS];

    static long heat(User user) {
        long sum = 0;
        for (int i = 0; i < CALLS * WAYS; i++) sum += user.use(i % WAYS, i);
        return sum;
    }

    /** Makes user hot, has a thread try each of its ways, and keeps it running meanwhile. */
    static long contend(User user) {
        long sum = heat(user);
        CountDownLatch started = new CountDownLatch(WAYS);
        for (int n = 0; n < WAYS; n++) {
            int way = n;
            rivals[way] = Thread.ofPlatform().start(() -> {
                started.countDown();
                String result = attempt(user, way);
                outcomes[way] = result + (finished ? ", after the initializer" : ", too early");
            });
        }
        try {
            started.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return sum + heat(user) + heat(user);
    }

    static String attempt(User user, int way) {
        try {
            return Long.toString(user.use(way, 5));
        } catch (NoClassDefFoundError e) {
            return "no class";
        }
    }

    static void report(User user) throws InterruptedException {
        for (Thread rival : rivals) rival.join();
        for (int way = 0; way < WAYS; way++) System.out.println(way + ": " + outcomes[way] + "; later " + attempt(user, way));
        finished = false;
    }

    public static void main(String[] args) throws InterruptedException {
        User user = new TableUser(new Table());
        report(user);
        System.out.println(heat(user));
        try {
            System.out.println(Doomed.counter);
        } catch (ExceptionInInitializerError e) {
            System.out.println(e.getCause().getMessage());
        }
        report(new DoomedUser());
    }
}
