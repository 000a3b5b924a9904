// stress: 5000
import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.concurrent.*;

/** Hot code keeps nothing alive that the program has dropped, and its frames keep all that they still need. */
public class DroppedConstants {
    static final MethodType UNARY = MethodType.methodType(int.class, int.class), SUPPLIER = MethodType.methodType(Object.class);
    static final MutableCallSite IDLE = new MutableCallSite(UNARY), DISCARDED = new MutableCallSite(UNARY);
    static final MutableCallSite RUNNING = new MutableCallSite(SUPPLIER), PARKED = new MutableCallSite(SUPPLIER);
    static final MethodHandle CALL_IDLE = IDLE.dynamicInvoker(), CALL_DISCARDED = DISCARDED.dynamicInvoker();
    static final MethodHandle CALL_RUNNING = RUNNING.dynamicInvoker(), CALL_PARKED = PARKED.dynamicInvoker();
    static final int TURNS = 40_000;

    public static class Plugin {
        public static int apply(int x) { return x + 1; }
    }

    static int idle(int x) throws Throwable { return (int) CALL_IDLE.invokeExact(x); }

    static int discarded(int x) throws Throwable { return (int) CALL_DISCARDED.invokeExact(x); }

    static void print(int x) { System.out.write(x); }

    static WeakReference<Object> install(MutableCallSite site) throws Throwable {
        byte[] bytes;
        try (var in = DroppedConstants.class.getResourceAsStream("DroppedConstants$Plugin.class")) { bytes = in.readAllBytes(); }
        var loader = new ClassLoader(null) { Class<?> define() { return defineClass(null, bytes, 0, bytes.length); } };
        site.setTarget(MethodHandles.publicLookup().findStatic(loader.define(), "apply", UNARY));
        return new WeakReference<>(loader);
    }

    static WeakReference<Object> supply(MutableCallSite site, String text) {
        Object value = new StringBuilder(text);
        site.setTarget(MethodHandles.constant(Object.class, value));
        return new WeakReference<>(value);
    }

    static WeakReference<Object> captureOutput() {
        var original = System.out;
        var captured = new ByteArrayOutputStream();
        System.setOut(new PrintStream(captured));
        for (int i = 0; i < TURNS; i++) print('x');
        System.setOut(original);
        return new WeakReference<>(captured);
    }

    static boolean dies(WeakReference<Object> reference) throws InterruptedException {
        for (int i = 0; i < 100 && reference.get() != null; i++) {
            System.gc();
            Thread.sleep(i); // a compilation in progress may hold it
        }
        return reference.get() == null;
    }

    // In these two the object is a constant of the code, and so is in no slot of the frame while the action runs.
    static Object running(Runnable action) throws Throwable {
        Object value = (Object) CALL_RUNNING.invokeExact();
        action.run();
        return value;
    }

    static Object parked(Runnable action) throws Throwable {
        Object value = (Object) CALL_PARKED.invokeExact();
        action.run();
        return value;
    }

    /** So many kinds that the call of an action stays a call. */
    static final Runnable[] ACTIONS = {() -> {}, () -> {}, () -> {}, () -> DroppedConstants.last.run()};
    static Runnable last;

    public static void main(String[] args) throws Throwable {
        var value = supply(RUNNING, "kept by a running frame");
        last = ACTIONS[0];
        for (int i = 0; i < TURNS; i++) running(ACTIONS[i & 3]);
        last = () -> {
            supply(RUNNING, "new");
            System.gc();
        };
        System.out.println(running(ACTIONS[3]));
        System.out.println("and then collected: " + dies(value));

        value = supply(PARKED, "kept by a parked frame");
        last = ACTIONS[0];
        for (int i = 0; i < TURNS; i++) parked(ACTIONS[i & 3]);
        var gate = new Semaphore(0);
        last = gate::acquireUninterruptibly;
        Thread thread = Thread.startVirtualThread(() -> {
            try {
                System.out.println(parked(ACTIONS[3]));
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        supply(PARKED, "new");
        System.gc();
        System.gc();
        gate.release();
        thread.join();
        System.out.println("and then collected: " + dies(value));

        System.out.println("the old System.out is collected: " + dies(captureOutput()));

        var loader = install(IDLE);
        for (int i = 0; i < TURNS; i++) idle(i);
        IDLE.setTarget(MethodHandles.identity(int.class));
        System.out.println("code that never runs again lets go: " + dies(loader));

        // This comes last, since no target is folded after one has proved wrong.
        loader = install(DISCARDED);
        for (int i = 0; i < TURNS; i++) discarded(i);
        DISCARDED.setTarget(MethodHandles.identity(int.class));
        System.out.println("code that has given " + discarded(1) + " lets go: " + dies(loader));
    }
}
