// Objects that need no allocation on the hot path must appear, whole and once, on the cold one.
// stress: 20000
import module java.base;

public class Escapes {
    static final int N = 200_000;
    static class Box { int i; long l; double d; Box link; Box(int i) { this.i = i; l = (long) i << 33; d = i / 4.0; } public String toString() { return i + "/" + l + "/" + d; } }
    static class Carrier extends RuntimeException { final Box box; Carrier(Box box) { super(null, null, false, false); this.box = box; } }
    static Box leaked; static Object other;
    static int cycle(int i) { Box a = new Box(i), b = new Box(-i); a.link = b; b.link = a; a.i++; if (i == N - 1) { leaked = a; other = b; } b.l--; return a.link.link.i; }
    static int locked(int i) { Box a = new Box(i); synchronized (a) { synchronized (a) { a.i += 2; if (i == N - 1) { leaked = a; a.notify(); } } if (i == N - 1) p("  lock made real", Thread.holdsLock(a)); } return a.i; }
    static int thrown(int i) { Box a = new Box(i); try { synchronized (a) { a.i = 5; if (i % 1000 == 999) throw new Carrier(a); a.i = 6; } } catch (Carrier c) { leaked = c.box; return c.box == a ? a.i : -1; } return a.i; }
    static int trapped(int i) { int[] a = {i, 0, 0}; try { a[1] = 7; a[i == N - 1 ? 3 : 2] = 8; a[1] = 9; } catch (ArrayIndexOutOfBoundsException e) { other = Arrays.toString(a); } return a[1] + a[2]; }
    static int merged(int i) { Box a = new Box(1), b = (i & 1) == 0 ? a : new Box(1); b.i = 10; return a.i + (a == b ? 100 : 0); }
    static int carried(int i) { Box previous = null, current = new Box(i); for (int k = 0; k < 3; k++) { previous = current; current = new Box(previous.i + 1); } return current.i * 2 - previous.i; }
    static int boxed(int i) { Integer a = i & 127, b = i & 127; return (a == b ? 1 : 0) + (new Integer(i) == new Integer(i) ? 2 : 0); }
    static int aliased(int i) { Box a = new Box(i); return write(a, i % 3 == 0 ? a : new Box(0)); }
    static int write(Box x, Box y) { x.i = 1; y.i = 2; return x.i; }
    static int unused(int i) { try { int[] never = new int[i == N - 1 ? -1 : 2]; return 0; } catch (NegativeArraySizeException e) { return 1; } }
    static void hot(String label, IntUnaryOperator f) {
        leaked = null; other = null;
        long sum = 0;
        for (int i = 0; i < N; i++) sum += f.applyAsInt(i);
        p(label, sum, leaked, other, leaked != null && leaked.link == other, leaked != null && Thread.holdsLock(leaked));
    }
    public static void main(String[] args) {
        hot("cycle", Escapes::cycle); hot("locked", Escapes::locked); hot("thrown", Escapes::thrown); hot("trapped", Escapes::trapped); hot("merged", Escapes::merged);
        hot("carried", Escapes::carried); hot("boxed", Escapes::boxed); hot("aliased", Escapes::aliased); hot("unused", Escapes::unused);
    }

    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
