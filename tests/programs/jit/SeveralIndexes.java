// vectors
import java.lang.invoke.*;
import java.nio.*;
import java.util.*;

/** Loops that step other indexes beside the one that they test. Those must be right after the loop, and when it throws. */
public class SeveralIndexes {
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static int copy(byte[] a, int from, int to, int count) {
        try {
            while (count-- > 0) a[to++] = (byte) (a[from++] + 1);
        } catch (ArrayIndexOutOfBoundsException e) {
            count += e.getMessage().hashCode();
        }
        return (from * 31 + to) * 31 + count;
    }

    static int xor(byte[] a, int from, int to, int count) {
        for (; count >= 8; count -= 8, from += 8, to += 8) LONGS.set(a, to, (long) LONGS.get(a, to) ^ (long) LONGS.get(a, from) << 1);
        return (from * 31 + to) * 31 + count;
    }

    static int reverse(byte[] a, int from, int to, int count) {
        int sum = 0;
        for (int i = 0; i < count / 3; i++, from += 3) sum += (a[--to] ^= a[from]) + to;
        return (from * 31 + to) * 31 + sum;
    }

    static long offHeap(ByteBuffer buffer, byte[] a, int from, int count) {
        long sum = 0;
        int to = 0;
        for (int i = count; i > 0; i--) sum += a[to++] = buffer.get(from++);
        return sum * 31 + from + to;
    }

    public static void main(String[] args) {
        Random random = new Random(11);
        byte[] a = new byte[3000];
        random.nextBytes(a);
        ByteBuffer buffer = ByteBuffer.allocateDirect(a.length).put(a);
        long hash = 0;
        for (int round = 1; round <= 3000; round++) {
            int from = random.nextInt(1000), to = round % 3 == 0 ? from + random.nextInt(80) : random.nextInt(1000), count = random.nextInt(1900);
            hash = hash * 31 + copy(a, round == 2990 ? Integer.MAX_VALUE : from, round > 2995 ? 2900 : to, count);
            hash = hash * 31 + xor(a, from, to, count);
            hash = hash * 31 + reverse(a, from, to + 700, count);
            hash = hash * 31 + Arrays.hashCode(a) + offHeap(buffer, a, from, count);
            if (round % 1000 == 0) System.out.println(hash);
        }
    }
}
