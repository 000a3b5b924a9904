package stress;

import static org.openjdk.jcstress.annotations.Expect.*;

import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Monitors exclude and order, while the lock word goes from free to held, hashed or inflated. */
public class Monitors {
    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class Exclusion {
        final Object lock = new Object();
        int x;

        @Actor public void first(III_Result r) { synchronized (lock) { r.r1 = x++; } }
        @Actor public void second(III_Result r) { synchronized (lock) { r.r2 = x++; } }
        @Arbiter public void after(III_Result r) { r.r3 = x; }
    }

    /** Forty levels are more than the lock word counts. */
    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class Recursion {
        final Counter counter = new Counter();

        @Actor public void first(III_Result r) { r.r1 = counter.add(40); }
        @Actor public void second(III_Result r) { r.r2 = counter.add(1); }
        @Arbiter public void after(III_Result r) { r.r3 = counter.x; }

        static class Counter {
            int x;

            synchronized int add(int depth) { return depth == 0 ? x++ : add(depth - 1); }
        }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class LeftByException {
        static final RuntimeException LEAVE = new RuntimeException();
        final Object lock = new Object();
        int x;

        @Actor public void first(III_Result r) {
            try {
                synchronized (lock) { r.r1 = x++; throw LEAVE; }
            } catch (RuntimeException e) {
                r.r1 = Thread.holdsLock(lock) ? -1 : r.r1;
            }
        }

        @Actor public void second(III_Result r) { synchronized (lock) { r.r2 = x++; } }
        @Arbiter public void after(III_Result r) { r.r3 = x; }
    }

    /** An empty block still orders. */
    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class Dekker {
        final Object lock = new Object();
        int x, y;

        @Actor public void first(II_Result r) { x = 1; synchronized (lock) { } r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; synchronized (lock) { } r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class MessagePassing {
        final Object lock = new Object();
        int data, flag;

        @Actor public void first() { data = 1; synchronized (lock) { flag = 1; } }
        @Actor public void second(III_Result r) { r.r1 = data; synchronized (lock) { r.r2 = flag; } r.r3 = data; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class HashWhileLocked {
        final Object lock = new Object();
        int x, inside, outside;

        @Actor public void first(III_Result r) { synchronized (lock) { r.r1 = x++; inside = lock.hashCode(); } }
        @Actor public void second(III_Result r) { outside = lock.hashCode(); synchronized (lock) { r.r2 = x++; } }
        @Arbiter public void after(III_Result r) { r.r3 = inside == outside && inside == lock.hashCode() ? x : -1; }
    }

    /** Unlocking must not wipe out a hash that another thread has just made. */
    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class HashBesideALock {
        final Object lock = new Object();
        final AtomicInteger order = new AtomicInteger();
        int hash;

        @Actor public void first(III_Result r) { synchronized (lock) { r.r1 = order.getAndIncrement(); } }
        @Actor public void second(III_Result r) { hash = lock.hashCode(); r.r2 = order.getAndIncrement(); }
        @Arbiter public void after(III_Result r) { synchronized (lock) { r.r3 = hash == lock.hashCode() ? order.get() : -1; } }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class FirstHash {
        final Object object = new Object();
        final AtomicInteger order = new AtomicInteger();
        int a, b;

        @Actor public void first(III_Result r) { a = object.hashCode(); r.r1 = order.getAndIncrement(); }
        @Actor public void second(III_Result r) { b = System.identityHashCode(object); r.r2 = order.getAndIncrement(); }
        @Arbiter public void after(III_Result r) { r.r3 = a == b ? order.get() : -1; }
    }

    /** If a notification is lost, the test times out. */
    @JCStressTest @State
    @Outcome(id = {"true, 2, 0", "false, 2, 0"}, expect = ACCEPTABLE, desc = "All that the notifier did, with or without waiting")
    @Outcome(expect = FORBIDDEN, desc = "Woken inside the notifier's block, or with another hash")
    public static class WaitAndNotify {
        final Object lock = new Object();
        int data, hash;

        @Actor public void first(ZII_Result r) {
            synchronized (lock) {
                try {
                    while (data == 0) {
                        r.r1 = true;
                        lock.wait();
                    }
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                r.r2 = data;
                r.r3 = hash - lock.hashCode();
            }
        }

        @Actor public void second() {
            hash = lock.hashCode();
            synchronized (lock) { data = 1; lock.notify(); data = 2; }
        }
    }
}
