import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/** A started thread is a pthread of its own. It needs -Xss16m. */
public class OsThreads {
    static { System.loadLibrary("subject"); }

    static native boolean isFresh();
    static native int destroyed();
    static native int detached();
    static native int recurse(int kibibytes);
    static native void stayOnThisProcessor();

    static <T> T on(String name, long stackSize, Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(null, task, name, stackSize);
        thread.start();
        thread.join();
        return task.get();
    }

    static String kernelName() throws IOException {
        return Files.readString(Path.of("/proc/thread-self/comm")).strip();
    }

    public static void main(String[] args) throws Exception {
        int fresh = 0;
        List<Path> tasks = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            fresh += on("visitor", 0, () -> tasks.add(Path.of("/proc/thread-self").toRealPath()) && isFresh()) ? 1 : 0;
        }
        while (tasks.stream().anyMatch(Files::exists)) Thread.sleep(1);
        System.out.println("fresh " + fresh + ", destroyed " + destroyed() + ", detached " + detached());

        System.out.println("default stack " + on("deep", 0, () -> recurse(12_000)));
        System.out.println("given stack " + on("deeper", 64 << 20, () -> recurse(40_000)));
        try {
            on("too deep", Long.MAX_VALUE / 2, () -> 0);
        } catch (OutOfMemoryError e) {
            System.out.println("no thread for such a stack");
        }

        System.out.println("named " + on("a-name-that-is-too-long", 0, OsThreads::kernelName));
        System.out.println("renamed " + on("old", 0, () -> {
            Thread.currentThread().setName("größe");
            return kernelName();
        }));
        System.out.println("processors " + on("bound", 0, () -> {
            stayOnThisProcessor();
            return Runtime.getRuntime().availableProcessors();
        }));
    }
}
