// stress: 20000
// flags: -XX:-OmitStackTraceInFastThrow
import java.lang.foreign.*;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** What the optimizer does without: throws, null tests, boxes, stores, loop tests and range checks. Each must come back when it matters. */
public class Shortcuts {
    static final int WARM = 12_000;
    static long hash;

    interface Job { long run(int i); }

    static void repeat(String what, int times, Job job) {
        for (int i = 0; i < times; i++) {
            try { hash = hash * 31 + job.run(i); } catch (RuntimeException e) { hash = hash * 31 + e.getClass().getName().length(); }
        }
        System.out.println(what + " " + hash);
    }

    static class Stop extends RuntimeException { final int at; Stop(int at) { super(null, null, false, false); this.at = at; } }
    static class Halt extends Stop { Halt(int at) { super(at); } }
    static final RuntimeException[] KEPT = {new Stop(1), new Halt(2), new IllegalStateException(), null};
    static final Object LOCK = new Object();
    static int cleanups;

    static int inner(int i) {
        try {
            synchronized (LOCK) {
                if (i % 3 == 0) throw new Halt(i);
                if (i % 5 == 0) throw KEPT[i < WARM ? i / 5 & 1 : i / 5 & 3];
            }
            return i;
        } finally { cleanups++; }
    }

    static long catching(int i) {
        long sum = 0;
        for (int n = 0; n < 3; n++) {
            try { sum += inner(i + n); } catch (Halt h) { sum -= h.at; continue; } catch (Stop s) { sum ^= n; break; }
            sum *= 3;
        }
        return sum + cleanups + (Thread.holdsLock(LOCK) ? 1000 : 0);
    }

    static class Cell { int value; long wide; Cell next; int[] items = {1}; }
    static final Cell CELL = new Cell();

    static long faulting(Cell a, Cell b, int[] c, Object d, int i) {
        try { CELL.value = i; a.wide = i * 3L; CELL.value = b.value + 1; return c.length + i + (d.getClass() == Cell.class ? 1 : 0); }
        catch (NullPointerException e) { return -CELL.value - e.getStackTrace()[0].getLineNumber() - e.getMessage().length(); }
    }

    static Object escaped;

    static long boxing(int i) {
        Integer small = i % 300 - 150;
        Long large = (long) i << (i % 2 * 32);
        if (i > WARM) { escaped = small; return (escaped == Integer.valueOf(small) ? 1 : 0) + (large == Long.valueOf(large) ? 2 : 0) + large; }
        return small + large;
    }

    static long overwriting(int[] a, int[] b, int i) {
        Cell fresh = new Cell();
        fresh.value = i; CELL.next = fresh; fresh.value = 0; fresh.wide = 0;
        a[0] = i; int seen = b[0]; a[0] = 1;
        CELL.wide = 1; CELL.wide = 100 / (i % 2000);
        return seen + CELL.next.value;
    }

    static long stepping(int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum = sum * 3 + i;
        for (int i = to; i > from; i--) sum = sum * 5 ^ i;
        for (int i = from / 2; i <= to / 2; i += 3) sum += (sum >> 7) + i;
        return sum;
    }

    static final int[] INTS = new int[200];
    static final byte[] BYTES = new byte[200];
    static final char[] CHARS = new char[200];
    static final ByteBuffer BUFFER = ByteBuffer.allocate(400);
    static final MemorySegment SEGMENT = Arena.global().allocate(800, 8);

    static long scaling(int n, int by) {
        for (int i = 0; i < n; i++) INTS[2 * i + by] += i;
        for (int i = 0; i < n; i++) INTS[150 - by - 3 * i] ^= INTS[i];
        for (int i = 0; i < n; i++) BUFFER.putInt(i * 4 + by, INTS[i]);
        return INTS[by] + BUFFER.getInt(4);
    }

    static long widening(long n, long by, int wraps) {
        long sum = 0;
        for (long i = 0; i < n; i++) SEGMENT.set(ValueLayout.JAVA_LONG, 16 * i + by, i + by);
        for (int i = 0; i < n; i++) sum += SEGMENT.get(ValueLayout.JAVA_INT, (long) (i * 4 + wraps) - wraps);
        return sum;
    }

    static long narrowing(int n, int i) {
        Arrays.fill(BYTES, 3, n + 3, (byte) i);
        for (int k = 0; k < n; k++) BYTES[k] = (byte) (BYTES[k] + i ^ 0x1a5);
        for (int k = 0; k < n; k++) CHARS[k] -= (char) (i * 77);
        return Arrays.hashCode(BYTES) + Arrays.hashCode(CHARS);
    }

    static long storing(Object[] array, Object element) { array[0] = element; return 1; }

    public static void main(String[] args) {
        int all = WARM + 400;
        repeat("throws", all, Shortcuts::catching);
        repeat("nulls", all, i -> {
            int k = i < WARM ? 0 : i;
            return faulting((k & 8) == 0 ? CELL : null, (k & 4) == 0 ? CELL : null, (k & 2) == 0 ? INTS : null, (k & 1) == 0 ? CELL : null, i);
        });
        repeat("boxes", all, Shortcuts::boxing);
        repeat("stores", all, i -> CELL.wide + overwriting(INTS, i % 2 == 0 ? INTS : CELL.items, i));
        repeat("steps", 3000, i -> {
            int from = new int[] {-7, Integer.MIN_VALUE, Integer.MAX_VALUE - i % 61}[i % 3];
            return stepping(from, from + i % 61);
        });
        repeat("scales", 3000, i -> i < 2900 ? scaling(40, i % 9) : scaling(i % 60, i % 170 - 20));
        repeat("longs", 1200, i -> i < 1100 ? widening(40, i % 2 * 8, 0) : widening(i % 55, i % 7 == 0 ? Long.MAX_VALUE - 7 : i % 5 * 4, i % 2 * (Integer.MAX_VALUE - 50)));
        repeat("lanes", 1500, i -> narrowing(i % 197, i));
        repeat("arrays", all, i -> storing(i < WARM ? new Object[1] : new String[1], i % 2 == 0 ? "" : CELL));
    }
}
