// Loops that the optimizer brings to one form, or runs on vectors, give the same for every short range and near the ends of int.
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

public class LoopForms {
    static final int SIZE = 700;
    static final int[] A = new int[SIZE], B = new int[SIZE];
    static final byte[] BYTES = new byte[4 * SIZE];
    static final MemorySegment SEGMENT = Arena.global().allocate(4L * SIZE, 4);

    static int bottom(int from, int to) {
        int i = from, sum = 0, last;
        do {
            last = A[i] * 3;
            sum += last;
        } while (++i < to);
        return sum * 31 + last + i;
    }

    static int notEqual(int from, int to) {
        int sum = 0;
        for (int i = from; i != to; i++) sum ^= A[i] + i;
        return sum;
    }

    /** As Kotlin compiles a closed range, here up to the largest int. */
    static int closed(int from, int to) {
        int shift = to % 5 == 0 ? Integer.MAX_VALUE - to : 0, sum = 0, last = to + shift;
        if (from > to) return 0;
        for (int i = from + shift; ; i++) {
            sum += i >> 1;
            if (i == last) return sum + i;
        }
    }

    static int downwards(int from, int to) {
        int[] b = B.clone();
        for (int i = to - 1; i >= from; i--) b[i] = A[i] * i + 1;
        return Arrays.hashCode(b);
    }

    static int overlapsDownwards(int from, int to) {
        int[] a = A.clone();
        int distance = to % 19 - 9;
        for (int i = to - 11; i > from + 9; i--) a[i] = a[i + distance] + 1;
        return Arrays.hashCode(a);
    }

    static int strided(int from, int to) {
        ByteBuffer buffer = ByteBuffer.wrap(BYTES);
        int sum = 0;
        for (int i = from; i < 4 * to - 3; i += 4) sum += buffer.getInt(i) ^ i;
        for (int i = to - 1; i > from; i -= 3) sum += A[i - 1];
        return sum;
    }

    static int longCounter(int from, int to) {
        long sum = 0, start = to % 7 == 0 ? Long.MAX_VALUE - to : 0;
        for (long i = start + Math.min(from, to); i < start + to; i++) sum = sum * 3 + i;
        for (long at = 4L * to - 4; at >= 4L * from; at -= 4) sum += SEGMENT.get(JAVA_INT, at);
        return Long.hashCode(sum);
    }

    /** The sum is in the frame state of the access that follows it. */
    static int guardedSum(int from, int to) {
        int total = 0;
        for (int i = from; i < to; i++) {
            int sum = total + A[i];
            if (SEGMENT.getAtIndex(JAVA_INT, i) > 0) total = sum;
        }
        return total;
    }

    static int bothTests(int from, int to) {
        int[] b = B.clone();
        for (int i = from; i < to; i++) {
            int x = A[i];
            b[i] = x >= -1000 && x <= 1 << 30 ? x - 32 : x;
        }
        return Arrays.hashCode(b);
    }

    static void run(String name, IntBinaryOperator loop) {
        long hash = 0;
        for (int round = 0; round < 1500; round++) hash = hash * 31 + loop.applyAsInt(round % 9, SIZE - 1 - round % 70 * 5 / (round < 1200 ? 5 : 4) | 1);
        for (int from = 0; from < 40; from += 3) {
            for (int to = 0; to <= SIZE + 1; to += to < 90 || to > SIZE - 30 ? 1 : 29) {
                try {
                    hash = hash * 31 + loop.applyAsInt(from, to);
                } catch (IndexOutOfBoundsException e) {
                    hash++;
                }
            }
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        java.util.Random random = new java.util.Random(5);
        Arrays.setAll(A, _ -> random.nextInt());
        random.nextBytes(BYTES);
        for (int i = 0; i < SIZE; i++) SEGMENT.setAtIndex(JAVA_INT, i, random.nextInt());
        run("bottom", LoopForms::bottom);
        run("not equal", LoopForms::notEqual);
        run("closed", LoopForms::closed);
        run("downwards", LoopForms::downwards);
        run("overlaps downwards", LoopForms::overlapsDownwards);
        run("strided", LoopForms::strided);
        run("long counter", LoopForms::longCounter);
        run("guarded sum", LoopForms::guardedSum);
        run("both tests", LoopForms::bothTests);
    }
}
