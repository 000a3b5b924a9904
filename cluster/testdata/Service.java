import java.io.*;
import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

/** What the cluster's tests call. They list this class, Counter and Function. */
public class Service extends Unlisted {
    public static Object echo(Object o) { return o; }
    public static String type(Object o) { return o == null ? "null" : o.getClass().getSimpleName(); }
    public static int twice(int n) { return 2 * n; }
    public static void scale(int[] a, int by) { Arrays.setAll(a, i -> a[i] * by); }
    public static void shift(long[] a, int by) { Arrays.setAll(a, i -> a[i] << by); }
    public static String which(String s) { return s == null ? "no String" : s; }
    public static String which(Integer n) { return "Integer"; }
    public static boolean hasNull(String[] a) { return Arrays.asList(a).contains(null); }
    public static String name() { return System.getProperty("name"); }
    public static byte[] zeros(int n) { return new byte[n]; }
    public static void fill(byte[] bytes, int[][] rows) { Arrays.fill(bytes, (byte) -1); rows[1][0] = 7; }
    public static void negate(double[] a) { a[0] = -a[0]; }
    public static void reverse(Object[] a) { Collections.reverse(Arrays.asList(a)); }
    public static void exit(int status) { Runtime.getRuntime().halt(status); }
    public static void fail() {
        var e = new IllegalStateException("outer", new FileNotFoundException("inner"));
        e.addSuppressed(new Error("also"));
        throw e;
    }

    public static Object unlisted() { return new Unlisted(); }
    public static Object ownClass() { return Service.class; }
    public static Object function() { return new Overloaded(); }
    public static class Overloaded implements Function<Object, String> {
        public String apply(Object o) { return "listed"; }
        public String apply(String s) { return "unlisted"; }
        public String other() { return "unlisted"; }
    }

    private static final List<WeakReference<Counter>> counters = new CopyOnWriteArrayList<>();
    public static class Counter {
        private int count;
        public Counter(int start) { count = start; counters.add(new WeakReference<>(this)); }
        public int next() { return ++count; }
        public int plus(Counter other) { return count + other.count; }
    }
    public static long liveCounters() {
        System.gc();
        return counters.stream().filter(c -> !c.refersTo(null)).count();
    }

    private static final AtomicInteger entries = new AtomicInteger();
    private static final Semaphore gate = new Semaphore(0);
    public static int entries() { return entries.get(); }
    public static int enter() { return entries.incrementAndGet(); }
    public static Counter block() { enter(); gate.acquireUninterruptibly(); return new Counter(0); }
    public static void open() { gate.release(); }
    public static native int await();
    public static void sleep() {
        enter();
        try { Thread.sleep(Long.MAX_VALUE); } catch (InterruptedException e) { enter(); }
    }

    /** Notes in a file that it has started, so that the note outlives the process. */
    public static String square(String journal, long n, boolean blocks) throws IOException {
        Files.writeString(Path.of(journal), n + " " + name() + "\n", StandardOpenOption.APPEND);
        if (blocks) gate.acquireUninterruptibly();
        return n * n + " " + name();
    }
}
