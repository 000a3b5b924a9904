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

    static int si, fuel;
    static long sl, sum, seed;
    static double sd;
    static boolean late;
    static Node sn;
    static Object so;
    static int[] ia, ib; static long[] la; static double[] da; static float[] fa; static byte[] ba;
    static char[] ca; static short[] sa; static boolean[] za; static Node[] na; static Object[] oa; static int[][] grid;

    static int check(int x) { if (x % 61 == 60) throw new Oops(x); return x; }
    static int pick(boolean z, int x, int y) { return z ? x : y; }
    static boolean between(int x, int low, int high) { return x >= low && x < high; }
    static int depth(int n) { return n <= 0 ? si : depth(n - 1) * 3 + n; }
    static int apply(IntUnaryOperator f, int x) { return f.applyAsInt(x); }
    static IntUnaryOperator adder(int n) { return x -> x + n; }
    static IntUnaryOperator reader(Node n) { return x -> n.i += x; }
    static Shape scaler(long by) { return x -> (int) (x * by >> 3); }
    static int code(RuntimeException e) { return e instanceof Oops oops ? oops.code : e.getClass().getName().length(); }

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

    static long hashOfHeap() {
        long h = Arrays.hashCode(new int[] {si, Arrays.hashCode(ia), Arrays.hashCode(ib), Arrays.hashCode(la), Arrays.hashCode(da), Arrays.hashCode(fa),
            Arrays.hashCode(ba), Arrays.hashCode(ca), Arrays.hashCode(sa), Arrays.hashCode(za), Arrays.deepHashCode(grid), Double.hashCode(sd)});
        for (Node n : na) h = h * 31 + hash(n);
        for (Object o : oa) h = h * 31 + hash(o);
        return h + sl + hash(sn) + hash(so);
    }

    abstract long run(int i0, int i1, long l0, double d0, Node n0, int[] a0);

    /** Warms a program up on tame arguments, changes to wild ones, and prints a digest of all that it did. */
    void drive() {
        si = 0; sl = sum = seed = 0; sd = 0;
        for (int round = 0; round < 96; round++) {
            late = round >= 48;
            if (round % 8 == 0) refill();
            fuel = 200;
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

    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) ((Fuzz) Class.forName(name).getDeclaredConstructor().newInstance()).drive();
    }
}
