// stress: 20000
import java.util.concurrent.Semaphore;

/** A class that overrides an inlined method arrives while frames that inlined it are running, blocked or parked. */
public class LateSubclasses {
    static final int WARM = 200_000;

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { int sides() { return 4; } }
    static class Pair { int left; String right; }
    static class Makers { static Shape square() { return new Square(); } }

    static Shape shape = new Shape();

    /** Its result must survive the rebuilding of the frame that it returns to. */
    static String replaceShape(boolean now, int depth) {
        if (depth > 0) return replaceShape(now, depth - 1);
        if (now) shape = Makers.square();
        return now ? new String("replaced") : "kept";
    }

    static long underACall(int i, int last) {
        Pair pair = new Pair();
        synchronized (pair) {
            pair.left = shape.sides();
            pair.right = replaceShape(i == last, 3);
            return pair.left * 1000L + pair.right.length() * 10 + shape.sides();
        }
    }

    static class Flag { boolean raised() { return false; } }
    static class Raised extends Flag { boolean raised() { return true; } }
    static volatile Flag flag = new Flag();
    static volatile long turns;

    static void spin() { while (!flag.raised()) turns++; }

    static class Coin { double value() { return 0.5; } }
    static class Gold extends Coin { double value() { return 100; } }
    static volatile Coin coin = new Coin();
    static final Semaphore arrived = new Semaphore(0), released = new Semaphore(0);

    static double pause(boolean really, int depth) {
        if (depth > 0) return pause(really, depth - 1);
        if (really) { arrived.release(); released.acquireUninterruptibly(); }
        return 0.25;
    }

    static double parked(boolean really) { return coin.value() + pause(really, 3) + coin.value(); }

    static class Key { int teeth() { return 1; } }
    static class Skeleton extends Key { int teeth() { return 7; } }
    static volatile Key key = new Key();
    static final Object gate = new Object();

    static int blocked() { synchronized (gate) { return key.teeth(); } }

    @SuppressWarnings("unchecked")
    static <T> T make(String name) throws Exception { return (T) Class.forName("LateSubclasses$" + name).getDeclaredConstructor().newInstance(); }

    public static void main(String[] args) throws Exception {
        replaceShape(false, 0);
        long last = 0;
        for (int i = 0; i <= WARM; i++) last = underACall(i, WARM);
        System.out.println(last);

        Thread spinner = Thread.ofPlatform().start(LateSubclasses::spin);
        while (turns < 10 * WARM) Thread.sleep(1);
        flag = make("Raised");
        spinner.join();

        released.release(40);
        for (int i = 0; i < WARM; i++) parked(i < 40);
        arrived.drainPermits();
        Thread virtual = Thread.ofVirtual().start(() -> System.out.println(parked(true)));
        arrived.acquire();
        while (virtual.getState() != Thread.State.WAITING) Thread.sleep(1);
        coin = make("Gold");
        released.release();
        virtual.join();

        for (int i = 0; i < WARM; i++) blocked();
        Thread waiter = new Thread(() -> System.out.println(blocked() + " " + Thread.holdsLock(gate)));
        synchronized (gate) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            key = make("Skeleton");
        }
        waiter.join();
    }
}
