import java.lang.foreign.*;
import java.lang.instrument.Instrumentation;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;

/** A program with something for each tool to find. It ends when its input does. */
public class Patient {
    record Sample(int number, long wide, String label, double[] values, Sample next) {}
    static class Left {}
    static class Right {}
    static class Slow { static { pause(); } }
    interface Work { void run() throws Exception; }

    static final List<Thread> THREADS = new ArrayList<>();
    static Sample samples;
    static int[] large;
    static volatile Object sink;

    static void pause() { try { Thread.sleep(1_000_000); } catch (InterruptedException e) { sink = e; } }

    static Thread start(String name, Thread.State until, Work work) throws Exception {
        Thread t = Thread.ofPlatform().daemon().name("p-" + name).start(() -> { try { work.run(); } catch (Exception e) { sink = e; } });
        while (until != null && t.getState() != until) Thread.sleep(1);
        THREADS.add(t);
        return t;
    }

    static synchronized void nested(Object outer, Object inner) { synchronized (outer) { synchronized (inner) { synchronized (outer) { pause(); } } } }
    static synchronized void excluded() { sink = null; }

    static void tangle() throws Exception {
        Object left = new Left(), right = new Right(), bell = new int[0], gong = new long[0];
        var lock = new ReentrantLock();
        var go = new Semaphore(0);
        Thread a = start("a", Thread.State.WAITING, () -> { lock.lock(); go.acquire(); synchronized (left) { sink = left; } });
        start("b", Thread.State.WAITING, () -> { synchronized (left) { lock.lock(); } });
        go.release();
        while (a.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        start("nested", Thread.State.TIMED_WAITING, () -> nested(right, new Right()));
        start("excluded", Thread.State.BLOCKED, Patient::excluded);
        start("waiter", Thread.State.WAITING, () -> { synchronized (bell) { bell.wait(); } });
        start("notified", Thread.State.WAITING, () -> { synchronized (gong) { gong.wait(); } });
        start("notifier é", Thread.State.TIMED_WAITING, () -> { synchronized (gong) { gong.notify(); pause(); } });
        start("initializer", Thread.State.TIMED_WAITING, Slow::new);
        Thread virtual = Thread.ofVirtual().name("p-virtual").start(() -> { synchronized (new Left()) { sink = new Object(); pause(); } });
        while (virtual.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
    }

    static void fill() {
        for (int i = 0; i < 1234; i++) samples = new Sample(i, -i * 10_000_000_000L, "label", new double[] {i, 0.5}, samples);
        large = new int[700_000];
        Arrays.setAll(large, i -> i);
    }

    public static void agentmain(String text, Instrumentation tool) {
        System.setProperty("agent", text + " " + tool.isRetransformClassesSupported() + " " + tool.isModifiableClass(Sample.class));
    }

    public static void premain(String text) throws Exception {
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar", text);
        System.out.println("premain sees " + System.getProperty("agent"));
    }

    static volatile long spinning, spins;

    /** A signal's handler, which is getchar, interrupts Java code. The thread keeps VM access, so the collection cannot begin. */
    static void holdUpTheWorld() throws Throwable {
        var linker = Linker.nativeLinker();
        var libc = linker.defaultLookup();
        var self = linker.downcallHandle(libc.findOrThrow("pthread_self"), FunctionDescriptor.of(ValueLayout.JAVA_LONG));
        Thread stubborn = start("stubborn", null, () -> {
            try { spinning = (long) self.invokeExact(); } catch (Throwable e) { sink = e; }
            while (spinning != 0) spins++;
        });
        int signal = 40;
        linker.downcallHandle(libc.findOrThrow("signal"), FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT, ValueLayout.ADDRESS)).invokeExact(signal, libc.findOrThrow("getchar"));
        var kill = linker.downcallHandle(libc.findOrThrow("pthread_kill"), FunctionDescriptor.ofVoid(ValueLayout.JAVA_LONG, ValueLayout.JAVA_INT));
        Thread.ofPlatform().daemon().start(() -> { try { System.in.read(); } catch (Exception e) { sink = e; } spinning = 0; });
        while (spins < 50_000_000) Thread.sleep(1); // by then it is compiled. Blocked in Go code, it would hold up Go's collector too
        // Any stop after the signal holds this thread too. So a first round, which sends none, loads and links all that the second needs.
        for (int sent : new int[] {0, signal}) {
            System.gc();
            for (long before = spins; spins == before; ) Thread.onSpinWait(); // it has VM access again
            kill.invokeExact(spinning, sent);
            System.out.print(sent == 0 ? "rea" : "dy\n");
        }
        while (stubborn.isAlive()) { System.gc(); Thread.sleep(1); }
    }

    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "stubborn" -> holdUpTheWorld();
            case "greedy" -> {
                fill();
                for (int round = 0; round < 2; round++)
                    try { for (var kept = new LinkedList<long[]>(); ; ) kept.add(new long[1000]); } catch (OutOfMemoryError e) { System.out.println("survived"); }
            }
            default -> {
                fill();
                tangle();
                System.out.println("ready");
                System.in.read();
            }
        }
    }
}
