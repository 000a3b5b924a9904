import java.lang.foreign.*;
import java.nio.*;
import java.util.*;

/** A copy that swaps bytes, or a fill, shows a racing reader only values that were written. */
public class WholeElements {
    static final int LENGTH = 1 << 16;
    static final int[] shared = new int[LENGTH];

    static Set<Integer> seenDuring(Runnable write) throws InterruptedException {
        Set<Integer> seen = new TreeSet<>();
        write.run();
        Thread writer = Thread.ofPlatform().start(() -> { for (int i = 0; i < 500; i++) write.run(); });
        do {
            seen.add(shared[0]);
            seen.add(shared[LENGTH / 2]);
        } while (writer.isAlive());
        return seen;
    }

    public static void main(String[] args) throws Exception {
        Arrays.fill(shared, 1);
        IntBuffer ones = ByteBuffer.allocateDirect(4 * LENGTH).order(ByteOrder.BIG_ENDIAN).asIntBuffer().put(0, shared);
        System.out.println(seenDuring(() -> ones.get(0, shared)));

        MemorySegment segment = MemorySegment.ofArray(shared);
        Set<Integer> filled = seenDuring(() -> segment.fill((byte) 1).fill((byte) 2));
        filled.removeAll(List.of(0x01010101, 0x02020202));
        System.out.println(filled);

        byte[] bytes = new byte[200];
        MemorySegment all = MemorySegment.ofArray(bytes);
        for (ValueLayout element : List.of(ValueLayout.JAVA_SHORT_UNALIGNED, ValueLayout.JAVA_INT_UNALIGNED, ValueLayout.JAVA_LONG_UNALIGNED)) {
            for (int to = 0; to < 24; to += 3) { // the ranges overlap, either way
                for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) i;
                MemorySegment.copy(all, element, 9, all, element.withOrder(ByteOrder.BIG_ENDIAN), to, 12);
                all.asSlice(120 + to, 40 + element.byteSize()).fill((byte) -3);
                System.out.println(Arrays.hashCode(bytes));
            }
        }
    }
}
