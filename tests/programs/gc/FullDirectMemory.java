// Direct memory runs out with a catchable error, and dropped buffers give it back.
// stress: 2000
// flags: -XX:MaxDirectMemorySize=4m
import java.nio.ByteBuffer;
import java.util.*;

public class FullDirectMemory {
    public static void main(String[] args) throws Exception {
        List<ByteBuffer> kept = new ArrayList<>();
        try {
            while (true) kept.add(ByteBuffer.allocateDirect(1 << 20));
        } catch (OutOfMemoryError e) {
            System.out.println(kept.size() + " fit: " + e.getMessage());
        }
        kept.clear();
        long total = 0;
        for (int i = 0; i < 20; i++) total += ByteBuffer.allocateDirect(1 << 20).capacity();
        System.out.println("then " + total + " bytes pass through");
        try (var arena = java.lang.foreign.Arena.ofConfined()) {
            arena.allocate(1L << 60);
        } catch (OutOfMemoryError e) {
            System.out.println("malloc refuses: " + e.getMessage());
        }
    }
}
