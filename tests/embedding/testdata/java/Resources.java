import java.io.*;
import java.lang.foreign.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;

/** Takes descriptors and native memory from the process, and keeps them. */
public class Resources {
    private static final List<Object> held = Collections.synchronizedList(new ArrayList<>());

    public static void openEveryKind(String folder) throws Exception {
        Path dir = Path.of(folder), file = Files.writeString(dir.resolve("file"), "text");
        var server = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        var client = new Socket(InetAddress.getLoopbackAddress(), server.socket().getLocalPort());
        var listing = (SecureDirectoryStream<Path>) Files.newDirectoryStream(dir);
        Collections.addAll(held, new FileInputStream(file.toFile()), new RandomAccessFile(file.toFile(), "rw"), FileChannel.open(file),
            server, client, server.accept(), DatagramChannel.open(), Selector.open(), Pipe.open(), dir.getFileSystem().newWatchService(),
            listing, listing.newByteChannel(Path.of("file"), Set.of(StandardOpenOption.READ)), listing.newDirectoryStream(Path.of(".")));
    }

    private static Process child;

    /** Starts cat, which copies a pipe to a file. */
    public static void startChild(String output) throws IOException { child = new ProcessBuilder("cat").redirectOutput(new File(output)).start(); }

    public static int endChild(String input) throws Exception {
        try (var out = child.getOutputStream()) { out.write(input.getBytes()); }
        return child.waitFor();
    }

    public static void listDirectories(String folder, int count) throws IOException {
        for (int i = 0; i < count; i++) held.add(Files.newDirectoryStream(Path.of(folder)));
    }

    /** Returns what C's malloc has handed out, in bytes. */
    public static native long mallocated();

    public static ByteBuffer allocate(int size) {
        var buffer = ByteBuffer.allocateDirect(size);
        held.add(buffer.put(8, (byte) 42));
        return buffer;
    }

    public static native long addressByJNI(Buffer buffer);
    public static native long addressByField(Buffer buffer);
    public static long addressBySegment(Buffer buffer) {
        return MemorySegment.ofBuffer(buffer).address() + MemorySegment.ofBuffer(ByteBuffer.allocate(1)).get(ValueLayout.JAVA_BYTE, 0);
    }
    public static long addressByUnsafe(Buffer buffer) throws Exception {
        var unsafeClass = Class.forName("sun.misc.Unsafe");
        var field = unsafeClass.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var offset = unsafeClass.getMethod("objectFieldOffset", java.lang.reflect.Field.class).invoke(field.get(null), Buffer.class.getDeclaredField("address"));
        return (long) unsafeClass.getMethod("getLong", Object.class, long.class).invoke(field.get(null), buffer, offset);
    }

    public static native byte peek(long address);
}
