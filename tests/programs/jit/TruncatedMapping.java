// vectors
// stress: 300
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/** Hot code that touches a mapped file past its end gets an InternalError, and the VM lives. */
public class TruncatedMapping {
    static final byte[] COPY = new byte[256];
    static int sum;

    public static void main(String[] args) throws Exception {
        check("read", buffer -> sum += buffer.getInt(64));
        check("write", buffer -> buffer.putLong(64, sum));
        check("copy", buffer -> buffer.get(0, COPY));
    }

    static void check(String name, Consumer<ByteBuffer> access) throws Exception {
        Path file = Files.createTempFile("mapped", ".bin");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            for (int i = 0; i < 5_000; i++) access.accept(buffer);
            channel.truncate(0);
            try {
                // A VM may throw a little after the access.
                for (int i = 0; i < 1_000; i++) {
                    access.accept(buffer);
                    Thread.sleep(1);
                }
                System.out.println(name + ": nothing thrown");
            } catch (InternalError expected) {
                System.out.println(name + ": InternalError");
            }
        }
    }
}
