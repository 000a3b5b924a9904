import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** What the tests of values, streams and callbacks at the Go boundary call. */
public class Boundary {
    private static final Semaphore proceed = new Semaphore(0);
    private static final BlockingQueue<String> outcomes = new LinkedBlockingQueue<>();

    public static void pause() { proceed.acquireUninterruptibly(); }
    public static void resume() { proceed.release(); }
    public static String outcome() throws InterruptedException { return outcomes.take(); }

    /** Uses each object after a pause, and reports which it could use. */
    public static void useLater(Object... objects) {
        pause();
        outcomes.add(useAll(objects));
    }

    public static void useLaterOnAnotherThread(Object object) {
        pause();
        new Thread(() -> outcomes.add(useAll(object))).start();
    }

    public static String useAll(Object... objects) {
        var report = new StringJoiner(" ");
        for (var object : objects) {
            try {
                use(object);
                report.add("used");
            } catch (IOException | RuntimeException e) {
                report.add("refused");
            }
        }
        return report.toString();
    }

    public static Object kept;

    private static void use(Object object) throws IOException {
        switch (object) {
            case OutputStream out -> { out.write('x'); out.flush(); }
            case InputStream in -> in.read();
            case Runnable task -> task.run();
            case Object[] array -> use(array[0]);
            case String s when s.equals("kept") -> use(kept);
            default -> use(System.out);
        }
    }

    public static void fillLater(int[] array) {
        pause();
        Arrays.fill(array, 9);
        outcomes.add("filled");
    }
    public static void fillAndFail(int[] array) { Arrays.fill(array, 9); throw new IllegalStateException(); }
    public static void setFirstAround(long[] array, Runnable task) { task.run(); array[0] = 1; }
    public static void swapRowsAndMark(int[][] rows) {
        var first = rows[0];
        rows[0] = rows[1];
        rows[1] = first;
        first[0] = -1;
    }
    public static void markEach(byte[]... arrays) {
        for (var array : arrays) array[0] = 1;
        Arrays.fill(arrays, null);
    }

    public static String[] withNull() { return new String[] {"a", null}; }

    private static final InheritableThreadLocal<String> inheritable = new InheritableThreadLocal<>();
    public static String swapInheritable(String value) { String old = inheritable.get(); inheritable.set(value); return old; }

    public static int finished;
    public static synchronized void runLocked(Runnable task) {
        try { task.run(); } finally { finished++; }
    }

    public static void closeBadly(Runnable task) throws Exception {
        try (Closeable first = () -> { throw new IOException("first", new Error("root")); };
             Closeable second = () -> { throw new IOException("second"); }) {
            task.run();
        }
    }
    public static void suppress(int count) throws Exception {
        Exception all = new Exception("all");
        for (int i = 0; i < count; i++) all.addSuppressed(new Exception(null, null, false, false) {});
        throw all;
    }
    public static void throwCycle() throws Exception {
        Exception a = new Exception("a"), b = new Exception("b", a);
        a.addSuppressed(b);
        throw a;
    }

    public static void applyRepeatedly(IntUnaryOperator f, int times) {
        for (int i = 0; i < times; i++) f.applyAsInt(i);
    }

    private static final List<Integer> order = Collections.synchronizedList(new ArrayList<>());
    public static int append(int n) { order.add(n); return order.size() - 1; }
}
