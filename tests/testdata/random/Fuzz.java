import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** What every random program inherits: data to work on, small methods to inline, and the driver. */
abstract class Fuzz {
    interface Shape { int area(int x); }

    static class Node implements Shape {
        int i; long l; double d; float f; byte b; char c; short s; boolean z;
        volatile int v;
        Node next; Object o; int[] a;

        Node(int i) { this.i = i; }
        Node(int i, Node next) { this.i = i; this.next = next; }
        public int area(int x) { return i + x; }
        synchronized int bump(int x) { return i += 100 / (x | 64) + check(x); }
    }

    static class Twig extends Node {
        long extra;
        Twig(int i) { super(i); }
        @Override public int area(int x) { return (int) (extra += x) ^ i; }
    }

    static final class Leaf extends Twig {
        Leaf(int i) { super(i); }
        @Override public int area(int x) { return check(x) - i--; }
    }

    static final class Box {
        Object held; int n;
        Box(Object held, int n) { this.held = held; this.n = n; }
    }

    record Pair(int x, long y) implements Shape {
        public int area(int by) { return x * by + (int) y; }
    }

    static final class Oops extends RuntimeException {
        final int code;
        Oops(int code) { super(null, null, false, false); this.code = code; }
    }

    interface F0 { int f0(int x); }
    interface F1 { default int f1(int x) { return x * 3 + 1; } }
    interface F2 { default int f2(int x) { return x * 4 + 1; } }
    interface F3 { int f3(int x); }
    interface F4 { default int f4(int x) { return x * 6 + 1; } }
    interface F5 extends F1 { default int f5(int x) { return x * 7 + 1; } }
    interface F6 { default int f6(int x) { return x * 8 + 1; } }
    interface F7 { default int f7(int x) { return x * 9 + 1; } }
    interface F8 { default int f8(int x) { return x * 10 + 1; } }
    interface F9 extends F5, F2 { default int f9(int x) { return x * 11 + 1; } }
    interface F10 { default int f10(int x) { return x * 12 + 1; } }
    interface F11 extends F9 { default int f11(int x) { return x * 13 + 1; } }

    static class Most implements F0, F1, F2, F3, F4, F5, F6, F7, F8, F10 {
        public int f0(int x) { return x + 100; }
        public int f3(int x) { return x ^ 103; }
    }

    static class All extends Most implements F11 {
        @Override public int f0(int x) { return x - si; }
        @Override public int f7(int x) { return si += x; }
        @Override public int f11(int x) { return check(x); }
    }

    static final class Reversed implements F11, F10, F8, F7, F6, F4, F3, F0 {
        public int f0(int x) { return -x; }
        public int f3(int x) { return x >> 1; }
        @Override public int f1(int x) { return x & 85; }
    }

    static final class Even implements F0, F2, F4, F6, F8, F10 {
        public int f0(int x) { return x * x; }
        @Override public int f10(int x) { return ~x; }
    }

    static final Object[] CROWD = {new All(), new Reversed(), new Most(), new Even(), new F9() { }, new All() { }, new All[0], "no interface of these"};
    static final Oops PREALLOCATED = new Oops(77);
    static final RuntimeException TRACED = new UnsupportedOperationException("made once");

    /** The length of the kernels' arrays. */
    static final int WIDE = 160;
    static final ValueLayout.OfByte BYTE = ValueLayout.JAVA_BYTE;
    static final ValueLayout.OfShort SHORT = ValueLayout.JAVA_SHORT;
    static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT;
    static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED;
    static final ValueLayout.OfFloat FLOAT = ValueLayout.JAVA_FLOAT;
    static final ValueLayout.OfDouble DOUBLE = ValueLayout.JAVA_DOUBLE;
    static final MemorySegment NATIVE = Arena.global().allocate(INT, WIDE), NATIVE_FLOATS = Arena.global().allocate(FLOAT, WIDE);

    static final int[] INTS = {0, 1, -1, 2, 7, 12, 13, 31, 32, -128, 255, 65536, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE - 3, Integer.MIN_VALUE + 3};
    static final long[] LONGS = {0, 1, -1, 63, 1L << 31, 1L << 32, -(1L << 31) - 1, Long.MAX_VALUE, Long.MIN_VALUE, 0x123456789abcdefL};
    static final double[] DOUBLES = {0, -0.0, 1, -1.5, 2.5, 3e9, -3e9, 1e19, 1e300, Double.MIN_VALUE, Double.NaN, 1 / 0.0, -1 / 0.0};
    static final VarHandle NODE_I, NODE_NEXT, ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);

    static {
        try {
            NODE_I = MethodHandles.lookup().findVarHandle(Node.class, "i", int.class);
            NODE_NEXT = MethodHandles.lookup().findVarHandle(Node.class, "next", Node.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int si, fuel, ticks, traces, span, gap;
    static long sl, sum, seed;
    static double sd;
    static boolean late;
    static Node sn;
    static Object so, spare;
    static int[] ia, ib; static long[] la; static double[] da; static float[] fa; static byte[] ba;
    static char[] ca; static short[] sa; static boolean[] za; static Node[] na; static Object[] oa; static int[][] grid;
    static byte[] xb, yb; static char[] xc, yc; static short[] xs, ys; static int[] xi, yi; static long[] xl, yl;
    static float[] xf, yf; static double[] xd, yd;
    static MemorySegment heapInts, heapFloats, heapDoubles;

    static int check(int x) { if (x % 61 == 60) throw new Oops(x); return x; }
    static int pick(boolean z, int x, int y) { return z ? x : y; }
    static boolean between(int x, int low, int high) { return x >= low && x < high; }
    static int depth(int n) { return n <= 0 ? si : depth(n - 1) * 3 + n; }
    static int apply(IntUnaryOperator f, int x) { return f.applyAsInt(x); }
    static IntUnaryOperator adder(int n) { return x -> x + n; }
    static IntUnaryOperator reader(Node n) { return x -> n.i += x; }
    static Shape scaler(long by) { return x -> (int) (x * by >> 3); }
    static int code(RuntimeException e) { return e instanceof Oops oops ? oops.code : e.getClass().getName().length(); }

    static long fold(long x) { return x; }
    static long fold(double x) { return Double.hashCode(x); }
    static long fold(boolean z) { return z ? 1 : 0; }
    static long fold(Object o) { return o instanceof Node n ? n.i : hash(o); }
    static void farTouch(Object o) { if (o instanceof Node n) { n.i += Thread.holdsLock(n) ? 3 : 5; n.l++; n.d++; } else if (o instanceof int[] a) a[0]++; }

    /** Digests an exception's message and top frames. That is slow, so each round does it only a few times. */
    static long trace(Throwable e) {
        long h = e.getClass().getName().length();
        if (--traces < 0) return h;
        h += String.valueOf(e.getMessage()).hashCode();
        StackTraceElement[] frames = e.getStackTrace();
        for (int k = 0; k < Math.min(frames.length, 4); k++) h = h * 31 + frames[k].getMethodName().hashCode() + frames[k].getLineNumber();
        return e.getCause() == null ? h : h + trace(e.getCause());
    }

    static long hash(Object o) {
        if (o instanceof Node n) {
            return n.i + 3 * n.l + Double.hashCode(n.d) + Float.hashCode(n.f) + 5 * n.b + 7 * n.c + 11 * n.s + (n.z ? 13 : 0) + 17 * n.v
                + (n.next == null ? 19 : n.next.i) + (n.o == null ? 23 : 0) + Arrays.hashCode(n.a) + (n instanceof Twig t ? t.extra : 29)
                + (Thread.holdsLock(n) ? 31 : 0);
        }
        return o instanceof int[] a ? Arrays.hashCode(a) : o instanceof Box b ? b.n : o instanceof Pair p ? p.x + p.y : o == null ? 1 : 2;
    }

    static int random(int bound) { return (int) ((seed = seed * 6364136223846793005L + 1442695040888963407L) >>> 33) % bound; }
    static boolean odd() { return late && random(4) == 0; }
    static int anInt() { return odd() ? INTS[random(INTS.length)] : random(12); }
    static Node aNode() { return !odd() ? new Node(anInt(), sn) : random(3) == 0 ? null : random(2) == 0 ? new Twig(anInt()) : new Leaf(anInt()); }

    static void refill() {
        int n = odd() ? random(20) : 16;
        ia = new int[n]; ib = odd() ? ia : new int[16]; la = new long[n]; da = new double[n]; fa = new float[16]; ba = new byte[n];
        ca = new char[16]; sa = new short[n]; za = new boolean[16]; na = odd() ? new Twig[16] : new Node[16];
        oa = odd() ? na : new Object[n]; grid = new int[4][n];
        sn = new Node(3); sn.next = sn; sn.a = ib; so = sn;
        for (int k = 0; k < n; k++) { ia[k] = anInt(); la[k] = k * seed; da[k] = k - 2.5; ba[k] = (byte) (k * 37); sa[k] = (short) (k * 9001); }
        for (int k = 0; k < 16; k++) na[k] = na instanceof Twig[] ? new Twig(k) : aNode();
    }

    static void refillWide() {
        xb = new byte[WIDE]; xc = new char[WIDE]; xs = new short[WIDE]; xi = new int[WIDE]; xl = new long[WIDE]; xf = new float[WIDE]; xd = new double[WIDE];
        yb = xb.clone(); yc = xc.clone(); ys = xs.clone(); yi = xi.clone(); yl = xl.clone(); yf = xf.clone(); yd = xd.clone();
        fillWide(xb, xc, xs, xi, xl, xf, xd);
        fillWide(yb, yc, ys, yi, yl, yf, yd);
        MemorySegment.copy(yi, 0, NATIVE, INT, 0, WIDE);
        MemorySegment.copy(yf, 0, NATIVE_FLOATS, FLOAT, 0, WIDE);
        heapInts = MemorySegment.ofArray(xi); heapFloats = MemorySegment.ofArray(xf); heapDoubles = MemorySegment.ofArray(xd);
        if (late && random(3) == 0) { yb = xb; yc = xc; ys = xs; yi = xi; yl = xl; yf = xf; yd = xd; }
    }

    /** Values at which rounding and narrowing change their minds. */
    static final double[] EDGES = {0.5, -0.5, -2.5, 0.49999999999999994, 0.49999997f, 8388609, 4503599627370497.0, 0x1p31, -0x1p31, 0x1p31 - 0.5, 0x1p63, -0x1p63, 65536.5};

    static void fillWide(byte[] b, char[] c, short[] s, int[] i, long[] l, float[] f, double[] d) {
        // One NaN decides a whole reduction, so some late arrays have none.
        boolean wild = late && random(3) != 0;
        for (int k = 0; k < WIDE; k++) {
            int choice = random(16);
            long bits = seed ^ seed >>> 29;
            b[k] = (byte) bits; c[k] = (char) (bits >> 8); s[k] = (short) (bits >> 24);
            i[k] = choice < 2 ? INTS[random(INTS.length)] : choice < 6 ? b[k] >> 4 : (int) bits;
            l[k] = choice == 2 ? LONGS[random(LONGS.length)] : choice < 6 ? b[k] >> 4 : bits;
            d[k] = wild && choice == 7 ? DOUBLES[random(DOUBLES.length)] : late && choice == 8 ? EDGES[random(EDGES.length)] : choice < 6 ? b[k] / 4.0 : s[k] / 9001.0;
            f[k] = (float) d[k];
        }
    }

    static long hashOfWide() {
        long h = 0;
        int[] ints = NATIVE.toArray(INT);
        float[] floats = NATIVE_FLOATS.toArray(FLOAT);
        for (int k = 0; k < WIDE; k++) {
            h = h * 31 + xb[k] + 3 * yb[k] + 5 * xc[k] + 7 * yc[k] + 9 * xs[k] + 11 * ys[k] + 13L * xi[k] + 15L * yi[k] + 17 * xl[k] + 19 * yl[k]
                + 21 * fold(xf[k]) + 23 * fold(yf[k]) + 25 * fold(xd[k]) + 27 * fold(yd[k]) + 29L * ints[k] + 33 * fold(floats[k]);
        }
        return h;
    }

    static long hashOfHeap() {
        long h = Arrays.hashCode(new int[] {si, Arrays.hashCode(ia), Arrays.hashCode(ib), Arrays.hashCode(la), Arrays.hashCode(da), Arrays.hashCode(fa),
            Arrays.hashCode(ba), Arrays.hashCode(ca), Arrays.hashCode(sa), Arrays.hashCode(za), Arrays.deepHashCode(grid), Double.hashCode(sd)});
        for (Node n : na) h = h * 31 + hash(n);
        for (Object o : oa) h = h * 31 + hash(o);
        return h + sl + hash(sn) + hash(so);
    }

    abstract long run(int i0, int i1, long l0, double d0, Node n0, int[] a0);
    abstract long firstKernel(int i0, int i1, long l0, double d0);
    abstract long secondKernel(int i0, int i1, long l0, double d0);

    void driveKernels() {
        for (int round = 0; round < 32; round++) {
            late = round >= 16;
            if (round % 4 == 0) refillWide();
            span = !odd() ? 70 + random(50) : random(3) == 0 ? WIDE - 4 + random(9) : random(40);
            gap = odd() ? random(36) - 1 : random(10);
            int i0 = anInt(), i1 = anInt();
            long l0 = odd() ? LONGS[random(LONGS.length)] : round;
            double d0 = odd() ? DOUBLES[random(DOUBLES.length)] : round / 4.0 + 0.75;
            try {
                sum = sum * 31 + firstKernel(i0, i1, l0, d0);
                sum = sum * 31 + secondKernel(i0, i1, l0, d0);
            } catch (RuntimeException e) {
                sum = sum * 31 + code(e);
            }
            if (round % 4 == 3) sum += hashOfWide();
        }
    }

    /** Warms a program up on tame arguments, changes to wild ones, and prints a digest of all that it did. */
    void drive() {
        si = ticks = 0; sl = sum = seed = 0; sd = 0;
        driveKernels();
        for (int round = 0; round < 96; round++) {
            late = round >= 48;
            if (round % 8 == 0) refill();
            fuel = 200;
            traces = round % 3;
            try {
                long result = run(anInt(), anInt(), odd() ? LONGS[random(LONGS.length)] : round, odd() ? DOUBLES[random(DOUBLES.length)] : round / 4.0,
                    aNode(), !odd() ? ia : random(4) == 0 ? null : ib);
                sum = sum * 31 + result;
            } catch (RuntimeException e) {
                sum = sum * 31 + code(e);
            }
            if (round % 8 == 7) sum += hashOfHeap();
        }
        System.out.println(getClass().getName().concat(" ").concat(Long.toString(sum)));
    }

    /** Closing a shared arena deoptimizes the other threads at their next poll. */
    static void closeArenas() {
        while (true) {
            java.lang.foreign.Arena.ofShared().close();
            java.util.concurrent.locks.LockSupport.parkNanos(20_000);
        }
    }

    public static void main(String[] names) throws ReflectiveOperationException {
        if (Boolean.getBoolean("closeArenas")) Thread.ofPlatform().daemon().start(Fuzz::closeArenas);
        for (String name : names) ((Fuzz) Class.forName(name).getDeclaredConstructor().newInstance()).drive();
    }
}
