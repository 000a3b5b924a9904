package troupeload;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;

/**
 * The built-in callbacks. Each returns a digest of its arguments, which the driver works
 * out too. Floating-point values are whole numbers that their types hold exactly.
 */
final class Workloads {
    private static final long SEED = 1, FACTOR = 31;

    private Workloads() {}

    private static long fold(long digest, long value) {
        return digest * FACTOR + value;
    }

    static long digest(long a, long b) {
        return fold(fold(SEED, a), b);
    }

    private static float toFloat(long digest) {
        return digest << 40 >> 40;
    }

    private static double toDouble(long digest) {
        return digest << 11 >> 11;
    }

    static boolean booleans(boolean a, boolean b) {
        return (digest(a ? 1 : 0, b ? 1 : 0) & 1) != 0;
    }

    static byte bytes(byte a, byte b) {
        return (byte) digest(a, b);
    }

    static char chars(char a, char b) {
        return (char) digest(a, b);
    }

    static short shorts(short a, short b) {
        return (short) digest(a, b);
    }

    static int ints(int a, int b) {
        return (int) digest(a, b);
    }

    static float floats(float a, float b) {
        return toFloat(digest((long) a, (long) b));
    }

    static double doubles(double a, double b) {
        return toDouble(digest((long) a, (long) b));
    }

    /** Has more integers, and more floating-point numbers, than C has registers for. */
    static long many(boolean z, byte b, char c, short s, int i, long j, int i2, long j2,
            float f, double d, float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5) {
        long digest = digest(z ? 1 : 0, b);
        digest = fold(fold(fold(digest, c), s), i);
        digest = fold(fold(fold(digest, j), i2), j2);
        digest = fold(fold(digest, (long) f), (long) d);
        digest = fold(fold(digest, (long) f2), (long) d2);
        digest = fold(fold(digest, (long) f3), (long) d3);
        digest = fold(fold(digest, (long) f4), (long) d4);
        return fold(fold(digest, (long) f5), (long) d5);
    }

    static MemorySegment segment(MemorySegment out, long a, long b) {
        out.set(JAVA_LONG, 0, digest(a, b));
        return out;
    }

    static ByteBuffer buffer(ByteBuffer out, long a, long b) {
        return out.putLong(0, digest(a, b));
    }

    /** Takes and returns a struct of a long and a double. */
    static MemorySegment smallStruct(MemorySegment struct) {
        long digest = digest(struct.get(JAVA_LONG, 0), (long) struct.get(JAVA_DOUBLE, 8));
        struct.set(JAVA_LONG, 0, digest);
        struct.set(JAVA_DOUBLE, 8, toDouble(digest + 1));
        return struct;
    }

    /** Takes and returns a struct of four longs. */
    static MemorySegment largeStruct(MemorySegment struct) {
        long digest = SEED;
        for (int i = 0; i < 4; i++) {
            digest = fold(digest, struct.getAtIndex(JAVA_LONG, i));
        }
        for (int i = 0; i < 4; i++) {
            struct.setAtIndex(JAVA_LONG, i, digest + i);
        }
        return struct;
    }

    static long nestedJni(int depth, long x) {
        return depth == 0 ? digest(0, x) : FACTOR + Driver.reenter(depth - 1, x);
    }

    static long nestedForeign(int depth, long x) throws Throwable {
        return depth == 0 ? digest(0, x) : FACTOR + (long) Downcall.REENTER.invokeExact(depth - 1, x);
    }

    /** Links the downcall ahead of the run. */
    static Object linkDowncall() {
        return Downcall.REENTER;
    }

    private static final class Downcall {
        static final MethodHandle REENTER = Linker.nativeLinker().downcallHandle(
                SymbolLookup.loaderLookup().findOrThrow(Driver.REENTER), FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG));
    }

    /** With no result for the driver to check, this checks that each thread's calls all arrive, in order. */
    static final class Counting {
        private static final int SPACING = 16; // keeps the threads off each other's cache lines
        private static final long[] COUNTS = new long[SPACING * (Integer.parseInt(Main.setting("threads")) + 1)];
        private static volatile boolean disordered;

        static void count(int thread, long sequence) {
            if (COUNTS[SPACING * (thread + 1)]++ != sequence) {
                disordered = true;
            }
        }

        static boolean countedAll(long calls) {
            for (long count : COUNTS) {
                calls -= count;
            }
            return calls == 0 && !disordered;
        }
    }

    /** Builds a list in each call, and keeps it for a while, so that the collector has objects to move. */
    static final class Allocating {
        private static final int LENGTH = 8;
        private static final Node[] KEPT = new Node[1 << 12];

        private record Node(long value, long[] payload, Node next) {
            boolean isIntact() {
                return value == payload[payload.length - 1] && (next == null || next.isIntact());
            }
        }

        static long allocate(long a, long b) {
            Node list = null;
            for (int i = 0; i < LENGTH; i++) {
                long[] payload = new long[i + 1];
                payload[i] = b;
                list = new Node(b, payload, list);
            }
            int slot = (int) a & KEPT.length - 1;
            Node older = KEPT[slot];
            KEPT[slot] = list;
            boolean intact = list.isIntact() && (older == null || older.isIntact());
            return intact ? digest(a, list.value) : ~digest(a, b);
        }
    }
}
