import java.nio.ByteBuffer;
import java.nio.channels.Pipe;

/** The poller, which boxes descriptors, outlives a full heap and wakes a virtual thread that reads. */
public class FullHeapPoller {
    static volatile int reads;

    static void sendAndAwait(Pipe pipe, ByteBuffer one, Thread reader) throws Exception {
        while (reader.getState() != Thread.State.WAITING) FullHeapWaits.pause();
        int before = reads;
        pipe.sink().write(one.clear());
        while (reads == before) FullHeapWaits.pause();
    }

    public static void main(String[] args) throws Exception {
        Pipe[] pipes = new Pipe[100]; // the last one's descriptor is above the boxes that are shared
        for (int i = 0; i < pipes.length; i++) pipes[i] = Pipe.open();
        Pipe pipe = pipes[pipes.length - 1];
        ByteBuffer out = ByteBuffer.allocateDirect(1), in = ByteBuffer.allocateDirect(1);
        Thread reader = Thread.startVirtualThread(() -> {
            while (reads < 2) {
                try { pipe.source().read(in.clear()); } catch (java.io.IOException | OutOfMemoryError e) { }
                reads++;
            }
        });
        sendAndAwait(pipe, out, reader);
        while (reader.getState() != Thread.State.WAITING) FullHeapWaits.pause();
        FullHeapWaits.fillHeap();
        sendAndAwait(pipe, out, reader);
        FullHeapWaits.hog = null;
        System.out.println("woken");
    }
}
