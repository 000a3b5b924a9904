import java.io.*;
import java.lang.foreign.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.net.InetSocketAddress;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.*;
import java.util.stream.*;
import javax.servlet.http.*;
import org.eclipse.jetty.server.*;
import org.eclipse.jetty.server.handler.AbstractHandler;

/**
 * Serves HTTP and C threads while its classes are replaced and unloaded. It prints its port, and then
 * answers each line of input with its counts. The arguments are two versions of Rate.class, for 2 and 3.
 */
public class Soak extends AbstractHandler {
    static final LongAdder REQUESTS = new LongAdder(), UPCALLS = new LongAdder(), REDEFINITIONS = new LongAdder();
    static final IntUnaryOperator RATE = new Rate();
    static final String[] RECENT = new String[20_000]; // lives long enough to be promoted
    static final byte[][] VERSIONS = new byte[2][];
    static Instrumentation instrumentation;
    static volatile IntUnaryOperator plugin = RATE;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static native void startCallers(long stub, int threads);

    static native void stopCallers();

    static void fail(Thread thread, Throwable cause) {
        cause.printStackTrace();
        Runtime.getRuntime().halt(3);
    }

    static void require(boolean holds, String what) {
        if (!holds) fail(null, new AssertionError(what));
    }

    static void checkRate(IntUnaryOperator rate, int x) {
        int product = rate.applyAsInt(x);
        require(product == 2 * x || product == 3 * x, "a rate is neither version's");
    }

    static int successor(int x) {
        UPCALLS.increment();
        checkRate(RATE, x);
        checkRate(plugin, x);
        return Integer.parseInt(new StringBuilder().append(x).toString()) + 1;
    }

    @Override public void handle(String target, Request base, HttpServletRequest request, HttpServletResponse response) throws IOException {
        REQUESTS.increment();
        int slot = (int) (REQUESTS.sum() % RECENT.length);
        checkRate(RATE, slot);
        checkRate(plugin, slot);
        String list = IntStream.range(slot, slot + 20).mapToObj(Integer::toString).collect(Collectors.joining(","));
        require(Arrays.stream(list.split(",")).mapToInt(Integer::parseInt).sum() == 20 * slot + 190, "a list has changed");
        synchronized (RECENT) {
            require(RECENT[slot] == null || RECENT[slot].equals(list), "an old list has changed");
            RECENT[slot] = list;
        }
        response.setContentType("application/json");
        response.getWriter().println("[" + list + "]");
        base.setHandled(true);
    }

    /** Runs a new copy of Rate until it is optimized, and leaves the last for the collector. */
    static void replacePlugin(int turn) throws Exception {
        byte[] bytes = VERSIONS[turn % 2];
        Class<?> copy = turn % 3 == 0 ? MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass() : new ClassLoader(null) {
            Class<?> define() { return defineClass("Rate", bytes, 0, bytes.length); }
        }.define();
        Object fresh = copy.getConstructor().newInstance();
        for (int i = 0; i < 100; i++) require(((LongSupplier) fresh).getAsLong() == 4500 * (2 + turn % 2), "a plugin has the wrong sum");
        plugin = (IntUnaryOperator) fresh;
    }

    static void redefine(int turn) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(Rate.class, VERSIONS[turn % 2]));
        require(RATE.applyAsInt(1) == 2 + turn % 2, "old code runs after a redefinition");
        REDEFINITIONS.increment();
    }

    interface Chore { void take(int turn) throws Exception; }

    static void repeat(long millis, Chore chore) {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                for (int turn = 0; ; Thread.sleep(millis)) chore.take(turn++);
            } catch (Exception e) {
                fail(null, e);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler(Soak::fail);
        for (int i = 0; i < 2; i++) VERSIONS[i] = Files.readAllBytes(Path.of(args[i]));
        System.load(args[2]);
        var target = MethodHandles.lookup().findStatic(Soak.class, "successor", MethodType.methodType(int.class, int.class));
        startCallers(Linker.nativeLinker().upcallStub(target, FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT), Arena.global()).address(), 64);
        repeat(50, Soak::replacePlugin);
        repeat(250, Soak::redefine);

        var server = new Server(new InetSocketAddress("127.0.0.1", 0));
        server.setHandler(new Soak());
        server.start();
        System.out.println(((ServerConnector) server.getConnectors()[0]).getLocalPort());
        for (var input = new BufferedReader(new InputStreamReader(System.in)); input.readLine() != null; ) {
            long[] used = new long[2];
            System.gc();
            for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
                boolean heap = pool.getType() == MemoryType.HEAP;
                used[heap ? 0 : 1] += (heap ? pool.getCollectionUsage() : pool.getUsage()).getUsed();
            }
            long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
            System.out.println(REQUESTS + " " + UPCALLS + " " + REDEFINITIONS + " " + unloaded + " " + used[0] + " " + used[1]);
        }
        server.stop();
        stopCallers();
    }
}
