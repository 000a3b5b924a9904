import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** What the embedding tests call. */
public class App {
    public static int counter;
    public static final String CONSTANT = "constant";
    public long field = 7;

    public App() {}
    public App(long field) { this.field = field; }

    public static void main(String[] args) { System.out.print(String.join("|", args)); }
    public static class Instance { void main() { System.out.print("instance"); } }

    // Values and overloads.
    public static int add(int a, int b) { return a + b; }
    public static synchronized int next() { return ++counter; }
    public static String greet(String name) { return "Hello, " + name; }
    public static Object echo(Object o) { return o; }
    public static String type(Object o) { return o == null ? "null" : o.getClass().getSimpleName(); }
    public static void nothing() {}
    public static short narrow(short s) { return s; }
    public static int count(String[] words) { return words.length; }
    public static void fill(int[] a) { Arrays.fill(a, 9); }
    public static Object[] cycle() { Object[] a = {"x", null}; a[1] = a; return a; }
    public static String pick(int x) { return "int"; }
    public static String pick(long x) { return "long"; }
    public static String pick(double x) { return "double"; }
    public static String pick(Object x) { return "Object"; }
    public static String pick(CharSequence x) { return "CharSequence"; }
    public static String pick(int x, int... rest) { return "int..." + rest.length; }
    public static String vague(Integer a, Object b) { return "first"; }
    public static String vague(Object a, Integer b) { return "second"; }
    public static Object hidden() { return new Hidden(); }
    private static class Hidden implements Function<Object, String> {
        public String apply(Object o) { return "public"; }
        public String apply(String s) { return "hidden"; }
    }
    public static byte[] serialize(Object o) throws IOException {
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(o);
        return bytes.toByteArray();
    }
    public record Point(int x) implements Serializable {}
    public static long copy(InputStream in, OutputStream out) throws IOException {
        out.write(in.read());
        long n = in.transferTo(out);
        out.flush();
        return n + 1;
    }

    // Failures.
    public static void fail() { throw new IllegalStateException("outer", new FileNotFoundException("inner")); }
    public static void exhaust() { for (var kept = new ArrayList<long[]>();;) kept.add(new long[1 << 14]); }
    public static int overflow() { return overflow() + 1; }
    public static byte[] megabyte() { return new byte[1 << 20]; }
    public static void exitElsewhere(int status) throws Exception {
        new Thread(() -> System.exit(status)).start();
        Thread.sleep(Long.MAX_VALUE);
    }

    // Calls to Go.
    public static native long lookUp(String key);
    public static native int down(int depth);
    public static native void enter();
    public native long twice();
    public static synchronized int recurse(int depth) { return depth == 0 ? 0 : down(depth - 1) + 1; }
    public static String attempt(String key) {
        try { return "" + lookUp(key); } catch (RuntimeException e) { return "caught " + e.getMessage(); }
    }
    public static String onThread(Supplier<String> s) throws Exception {
        var task = new FutureTask<>(s::get);
        new Thread(task, "worker").start();
        return task.get();
    }

    // Calls that do not end.
    private static volatile boolean going = true;
    private static final Semaphore gate = new Semaphore(0);
    public static void spin() { while (true) {} }
    public static void spinUntilTold() { while (going) {} }
    public static void tell() { going = false; }
    public static void block() { gate.acquireUninterruptibly(); }
    public static void sleep(long millis) throws InterruptedException { Thread.sleep(millis); }
    public static boolean interrupted() { return Thread.currentThread().isInterrupted(); }
    public static void interruptSelf() { Thread.currentThread().interrupt(); }
    public static void readSocket() throws IOException {
        try (var server = listen(); var client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            client.getInputStream().read();
        }
    }
    private static ServerSocket listen() throws IOException { return new ServerSocket(0, 1, InetAddress.getLoopbackAddress()); }
    public static class Stuck {
        static { block(); }
        public static void touch() {}
    }

    private static final ThreadLocal<String> local = new ThreadLocal<>();
    public static String swapLocal(String value) { String old = local.get(); local.set(value); return old; }

    public static void addHook(long millis) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try { sleep(millis); } catch (InterruptedException e) {}
            System.out.print("hook");
        }));
    }

    public static void writeRaw() throws IOException {
        new FileOutputStream(FileDescriptor.out).write("raw ".getBytes());
        new FileOutputStream(FileDescriptor.out).getChannel().write(ByteBuffer.wrap("channel ".getBytes()));
        System.out.print("é😀");
        new FileOutputStream(FileDescriptor.err).write('!');
    }
    public static String readLine() throws IOException { return new BufferedReader(new InputStreamReader(System.in, "UTF-8")).readLine(); }

    private static final List<Object> litter = new ArrayList<>();
    private interface Task { void run() throws Exception; }
    private static void start(Task task) {
        new Thread(() -> { try { task.run(); } catch (Exception e) { e.printStackTrace(); } }).start();
    }

    /** Leaves something of every kind open, and threads in every kind of wait. */
    public static void litter(String file) throws Exception {
        var channel = FileChannel.open(Path.of(file));
        var server = listen();
        var selector = Selector.open();
        Collections.addAll(litter, new FileInputStream(file), channel.map(FileChannel.MapMode.READ_ONLY, 0, 1), Pipe.open(),
            Files.newDirectoryStream(Path.of(file).getParent()), ByteBuffer.allocateDirect(1 << 20), new java.util.zip.Deflater());
        var held = new CountDownLatch(1);
        start(() -> { synchronized (litter) { held.countDown(); sleep(Long.MAX_VALUE); } });
        held.await();
        start(() -> { synchronized (litter) {} });
        start(() -> { synchronized (held) { held.wait(); } });
        start(App::block);
        start(server::accept);
        start(selector::select);
        start(() -> new FileInputStream(FileDescriptor.in).read());
        start(App::spin);
    }

    /** Counts in counter the threads that it has started. */
    public static void startThreadsWithoutEnd() {
        for (counter = 0;; counter++) new Thread(null, App::block, "", 1 << 16).start();
    }

    /** Does what makes a JVM take signals from its host. */
    public static int disturb(int rounds) throws Exception {
        int caught = 0;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < 2000; i++) {
                try { caught -= length(i % 2 == 0 ? null : ""); } catch (NullPointerException e) { caught++; }
            }
            var pipe = Pipe.open();
            var read = new FutureTask<>(() -> {
                try { return pipe.source().read(ByteBuffer.allocate(1)); } catch (ClosedChannelException e) { return -1; }
            });
            new Thread(read).start();
            Thread.sleep(5);
            pipe.source().close();
            pipe.sink().close();
            if (read.get() != -1 || new ProcessBuilder("sh", "-c", "exit 3").start().waitFor() != 3) throw new AssertionError();
        }
        return caught;
    }
    private static int length(String s) { return s.length(); }
}
