import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

class Targets {
    static final AtomicLong CALLS = new AtomicLong();
    static volatile boolean open;

    static void setUp() { open = true; }
    static void tearDown() { System.out.println("torn down after " + CALLS + " calls"); }
    static boolean sawAll(long calls) { return CALLS.get() == calls; }
    static boolean never() { return false; }
    static void refuse() { throw new IllegalStateException("<b>refused</b>"); }

    static double everyKind(MemorySegment segment, ByteBuffer buffer, long address, int thread, long seq, float f, byte b, char c, boolean z) {
        CALLS.incrementAndGet();
        boolean expected = open && segment.byteSize() == 24 && buffer.capacity() == 100 && address != 0
                && segment.get(JAVA_LONG, 0) == seq && thread < 3 && f == 1.5f && b == -7 && c == 0xffff && z;
        if (!expected) {
            throw new AssertionError("wrong arguments");
        }
        segment.set(JAVA_LONG, 0, seq + 1);
        return seq / 2.0;
    }

    static boolean isHalf(MemorySegment segment, ByteBuffer buffer, long address, int thread, long seq, float f, byte b, char c, boolean z, double result) {
        return result == seq / 2.0;
    }

    static int twice(int x) { return 2 * x; }
    static boolean wrongAtThree(int x, int result) { return x != 3; }

    static MemorySegment throwsAtThree(MemorySegment buffer, int x) {
        if (x == 3) {
            refuse();
        }
        return null;
    }

    static void slow() throws InterruptedException { Thread.sleep(20); }
    static void hangs() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }

    static void halts(int x) {
        if (x == 100) {
            Runtime.getRuntime().halt(0);
        }
    }

    static void takesList(java.util.List<String> list) {}
}
