// The constant parts of offsets, in unrolled loops that count either way and end at the limits of int.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.nio.ByteBuffer;

public class Displacements {
    static long up(MemorySegment s, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) s.set(JAVA_INT, 16L * i - 16L * from + 4, i);
        for (int i = from; i < to; i += 3) sum = sum * 31 + s.get(JAVA_INT, 16L * i - 16L * from + 4);
        return sum;
    }

    static long down(MemorySegment s, int from, int to) {
        long sum = 0;
        for (int i = from; i > to; i--) s.set(JAVA_LONG, 8L * ((long) i - to) - 8, i);
        for (int i = from; i > to; i--) sum = sum * 31 + s.get(JAVA_LONG, 8L * ((long) i - to) - 8);
        return sum;
    }

    static long widened(int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum += (long) i + (long) (i + 2);
        return sum;
    }

    static long buffer(ByteBuffer b) {
        long sum = 0;
        for (int i = 0; i < 100; i++) b.putShort(6 * i + 2, (short) (i * 7)).putShort(6 * i + 4, (short) -i);
        for (int i = 0; i < 100; i++) sum = sum * 31 + b.getInt(6 * i + 2);
        return sum;
    }

    public static void main(String[] args) {
        int[] starts = {0, -50, Integer.MAX_VALUE - 104, Integer.MIN_VALUE};
        for (MemorySegment s : new MemorySegment[] {Arena.global().allocate(2048, 8), MemorySegment.ofArray(new long[256])}) {
            ByteBuffer bytes = s.isNative() ? s.asByteBuffer() : ByteBuffer.allocate(2048);
            long sum = 0;
            for (int round = 0; round < 400; round++) {
                int from = starts[round & 3], to = from + 97 + round % 5;
                sum = sum * 31 + up(s, from, to) + down(s, to, from) + widened(from + 3, to + 3) + buffer(bytes);
            }
            System.out.println(sum);
        }
    }
}
