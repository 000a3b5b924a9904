package stress;

import java.lang.invoke.*;
import java.nio.*;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** The access modes of VarHandle, on fields, on arrays' elements, on parts of a word and outside the heap. */
public class VarHandles {
    static final VarHandle BYTES = MethodHandles.arrayElementVarHandle(byte[].class);
    static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final VarHandle OBJECTS = MethodHandles.arrayElementVarHandle(Object[].class);
    static final VarHandle BUFFER_LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    static VarHandle field(Class<?> owner, String name) {
        try {
            return MethodHandles.lookup().unreflectVarHandle(owner.getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Coherence.class)
    public static class OpaqueCoherence {
        static final VarHandle X = field(OpaqueCoherence.class, "x");
        int x;
        final OpaqueCoherence alias = this;

        @Actor public void first() { X.setOpaque(this, 1); }
        @Actor public void second(II_Result r) { int unused = (int) X.getOpaque(this); r.r1 = (int) X.getOpaque(alias); r.r2 = (int) X.getOpaque(this); }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Atomicity.class)
    public static class OpaqueAtomicity {
        static final VarHandle X = field(OpaqueAtomicity.class, "x");
        long x;

        @Actor public void first() { X.setOpaque(this, -1L); }
        @Actor public void second(J_Result r) { r.r1 = (long) X.getOpaque(this); }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Progress.class)
    public static class OpaqueProgress {
        final int[] done = new int[1];

        @Actor public void first() { INTS.setOpaque(done, 0, 1); }
        @Actor public void second(Z_Result r) { boolean spun = false; while ((int) INTS.getOpaque(done, 0) == 0) { spun = true; } r.r1 = spun; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class ReleaseField {
        static final VarHandle FLAG = field(ReleaseField.class, "flag");
        int flag;
        int data;

        @Actor public void first() { data = 1; FLAG.setRelease(this, 1); }
        @Actor public void second(III_Result r) { r.r1 = data; r.r2 = (int) FLAG.getAcquire(this); r.r3 = data; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class ReleaseElement {
        final int[] data = new int[1];
        final Object[] flag = new Object[1];

        @Actor public void first() { data[0] = 1; OBJECTS.setRelease(flag, 0, this); }
        @Actor public void second(III_Result r) { int[] d = data; r.r1 = d[0]; r.r2 = OBJECTS.getAcquire(flag, 0) == null ? 0 : 1; r.r3 = d[0]; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class ReleaseFence {
        int data, flag;

        @Actor public void first() { data = 1; VarHandle.releaseFence(); flag = 1; }
        @Actor public void second(III_Result r) { r.r1 = data; r.r2 = flag; VarHandle.acquireFence(); r.r3 = data; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.MessagePassing.class)
    public static class StoreStoreFence {
        int data, flag;

        @Actor public void first() { data = 1; VarHandle.storeStoreFence(); flag = 1; }
        @Actor public void second(III_Result r) { r.r1 = data; r.r2 = flag; VarHandle.loadLoadFence(); r.r3 = data; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class FullFence {
        int x, y;

        @Actor public void first(II_Result r) { x = 1; VarHandle.fullFence(); r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; VarHandle.fullFence(); r.r2 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class VolatileField {
        static final VarHandle X = field(VolatileField.class, "x");
        static final VarHandle Y = field(VolatileField.class, "y");
        short x, y;

        @Actor public void first(II_Result r) { X.setVolatile(this, (short) 1); r.r1 = (short) Y.getVolatile(this); }
        @Actor public void second(II_Result r) { Y.setVolatile(this, (short) 1); r.r2 = (short) X.getVolatile(this); }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class VolatileElement {
        final Object[] a = new Object[2];

        @Actor public void first(II_Result r) { OBJECTS.setVolatile(a, 0, this); r.r1 = OBJECTS.getVolatile(a, 1) == null ? 0 : 1; }
        @Actor public void second(II_Result r) { OBJECTS.setVolatile(a, 1, this); r.r2 = OBJECTS.getVolatile(a, 0) == null ? 0 : 1; }
    }

    /** Each actor counts its rounds in the one buffer. */
    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class VolatileOffHeap {
        static final ByteBuffer ROUNDS = ByteBuffer.allocateDirect(128);

        @Actor public void first(II_Result r) { r.r1 = round(0, 64); }
        @Actor public void second(II_Result r) { r.r2 = round(64, 0); }

        static int round(int mine, int other) {
            long round = (long) BUFFER_LONGS.get(ROUNDS, mine) + 1;
            BUFFER_LONGS.setVolatile(ROUNDS, mine, round);
            return (long) BUFFER_LONGS.getVolatile(ROUNDS, other) >= round ? 1 : 0;
        }
    }

    /** An update is a volatile store even if its result is dropped. */
    @JCStressTest @State @JCStressMeta(Outcomes.Dekker.class)
    public static class UpdateIsAFence {
        final int[] a = new int[2];

        @Actor public void first(II_Result r) { INTS.getAndAdd(a, 0, 1); r.r1 = (int) INTS.getVolatile(a, 1); }
        @Actor public void second(II_Result r) { INTS.getAndSet(a, 1, 1); r.r2 = (int) INTS.getVolatile(a, 0); }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.OneWinner.class)
    public static class CompareAndSet {
        static final VarHandle X = field(CompareAndSet.class, "x");
        int x;

        @Actor public void first(III_Result r) { r.r1 = X.compareAndSet(this, 0, 1) ? 1 : 0; }
        @Actor public void second(III_Result r) { r.r2 = (int) X.compareAndExchange(this, 0, 2) == 0 ? 1 : 0; }
        @Arbiter public void after(III_Result r) { r.r3 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.OneWinner.class)
    public static class CompareAndSetReference {
        final Object[] a = new Object[1];

        @Actor public void first(III_Result r) { r.r1 = OBJECTS.compareAndSet(a, 0, null, new int[1]) ? 1 : 0; }
        @Actor public void second(III_Result r) { r.r2 = OBJECTS.compareAndExchange(a, 0, null, new int[2]) == null ? 1 : 0; }
        @Arbiter public void after(III_Result r) { r.r3 = ((int[]) a[0]).length; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.OneWinner.class)
    public static class CompareAndSetByte {
        static final VarHandle X = field(CompareAndSetByte.class, "x");
        byte x;

        @Actor public void first(III_Result r) { r.r1 = X.compareAndSet(this, (byte) 0, (byte) 1) ? 1 : 0; }
        @Actor public void second(III_Result r) { r.r2 = X.compareAndSet(this, (byte) 0, (byte) 2) ? 1 : 0; }
        @Arbiter public void after(III_Result r) { r.r3 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class GetAndAdd {
        static final VarHandle X = field(GetAndAdd.class, "x");
        long x;

        @Actor public void first(III_Result r) { r.r1 = (int) (long) X.getAndAdd(this, 1L); }

        @Actor public void second(III_Result r) {
            long old;
            do {
                old = (long) X.getOpaque(this);
            } while (!X.weakCompareAndSetPlain(this, old, old + 1));
            r.r2 = (int) old;
        }

        @Arbiter public void after(III_Result r) { r.r3 = (int) x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Increment.class)
    public static class GetAndAddShort {
        static final VarHandle X = field(GetAndAddShort.class, "x");
        short x;

        @Actor public void first(III_Result r) { r.r1 = (short) X.getAndAdd(this, (short) 1); }
        @Actor public void second(III_Result r) { r.r2 = (short) X.getAndAddRelease(this, (short) 1); }
        @Arbiter public void after(III_Result r) { r.r3 = x; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Neighbours.class)
    public static class UpdateBesideAStore {
        final byte[] a = new byte[2];

        @Actor public void first(III_Result r) { BYTES.getAndBitwiseOr(a, 0, (byte) 1); r.r1 = a[1]; }
        @Actor public void second() { a[1] = 1; }
        @Arbiter public void after(III_Result r) { r.r2 = a[0]; r.r3 = a[1]; }
    }

    @JCStressTest @State @JCStressMeta(Outcomes.Neighbours.class)
    public static class StoreBesideAStore {
        static final VarHandle X = field(StoreBesideAStore.class, "x");
        static final VarHandle Y = field(StoreBesideAStore.class, "y");
        byte x, y;

        @Actor public void first(III_Result r) { X.setVolatile(this, (byte) 1); r.r1 = y; }
        @Actor public void second() { Y.setRelease(this, (byte) 1); }
        @Arbiter public void after(III_Result r) { r.r2 = x; r.r3 = y; }
    }
}
