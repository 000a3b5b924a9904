package stress;

import static org.openjdk.jcstress.annotations.Expect.*;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Volatile fields are sequentially consistent, and are never torn. */
public class Volatiles {
    /** Plain fields may be reordered. Verdict requires that this is seen, which shows that the other tests could fail. */
    @JCStressTest @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE, desc = "Sequentially consistent")
    @Outcome(id = "0, 0", expect = ACCEPTABLE_INTERESTING, desc = "A load passed a store")
    public static class PlainDekker {
        int x, y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class Dekker {
        volatile int x, y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class DekkerOfOtherSizes {
        volatile byte x;
        volatile double y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = (int) y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class DekkerOfReferences {
        volatile Object x, y;

        @Actor public void first(II_Result r) { x = this; r.r1 = y == null ? 0 : 1; }
        @Actor public void second(II_Result r) { y = this; r.r2 = x == null ? 0 : 1; }
    }

    /** Static fields cannot be reset, so each actor counts its rounds in one. */
    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class DekkerOfStatics {
        static volatile long x, y;

        @Actor public void first(II_Result r) { long round = x + 1; x = round; r.r1 = y >= round ? 1 : 0; }
        @Actor public void second(II_Result r) { long round = y + 1; y = round; r.r2 = x >= round ? 1 : 0; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class MessagePassing {
        int data;
        volatile int flag;

        @Actor public void first() { data = 1; flag = 1; }
        @Actor public void second(III_Result r) { r.r1 = data; r.r2 = flag; r.r3 = data; }
    }

    @JCStressTest @State
    @Outcome(id = {"1, 2", "2, 1", "2, 2"}, expect = ACCEPTABLE, desc = "Some actor's second store is the last")
    @Outcome(id = "1, 1", expect = FORBIDDEN, desc = "Both first stores are the last")
    public static class StoreOrder {
        volatile int x, y;

        @Actor public void first() { x = 1; y = 2; }
        @Actor public void second() { y = 1; x = 2; }
        @Arbiter public void after(II_Result r) { r.r1 = x; r.r2 = y; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Coherence.class)
    public static class Coherence {
        final Coherence alias = this;
        volatile int x;

        @Actor public void first() { x = 1; }
        @Actor public void second(II_Result r) { int unused = x; r.r1 = alias.x; r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Atomicity.class)
    public static class LongAtomicity {
        volatile long x;

        @Actor public void first() { x = -1; }
        @Actor public void second(J_Result r) { r.r1 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Atomicity.class)
    public static class DoubleAtomicity {
        volatile double x;

        @Actor public void first() { x = Double.longBitsToDouble(-1); }
        @Actor public void second(J_Result r) { r.r1 = Double.doubleToRawLongBits(x); }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Progress.class)
    public static class Progress {
        volatile boolean done;

        @Actor public void first() { done = true; }
        @Actor public void second(Z_Result r) { boolean spun = false; while (!done) { spun = true; } r.r1 = spun; }
    }
}
