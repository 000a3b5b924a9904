import java.lang.classfile.*;
import java.lang.classfile.instruction.ConstantInstruction;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

class SubjectError extends RuntimeException { SubjectError() { super(null, null, false, false); } }

class Subject {
    static volatile boolean running, arrived;
    static long total;
    Object thing;

    static int leaf(int n) {
        int doubled = n * 2;
        return doubled + 1;
    }
    static double mixed(int n) {
        long wide = n;
        for (int i = 0; i < 2; i++) switch (i) { case 0 -> wide++; case 7 -> wide--; default -> leaf(i); }
        return wide / 2.0;
    }
    static synchronized void fail() { throw new SubjectError(); }
    static Object guarded(int[] array) {
        try { try { fail(); } finally { total++; } } catch (SubjectError e) {}
        try { return array[0]; } catch (NullPointerException e) { return e; }
    }
    void fields() { thing = this; total += thing == null ? 1 : 2; }

    static void pause(boolean really) { if (really) { arrived = true; while (running) Thread.yield(); } }
    static int inner(int n, boolean really) {
        int unread = n + 100;
        Object made = new StringBuilder();
        pause(really);
        return n;
    }
    static String outer(boolean really) {
        long wide = 1L << 40;
        CharSequence text = "before";
        int got = inner(7, really);
        return really ? text + " " + got + " " + wide : null;
    }
    static int spin(int limit) {
        int turns = 0;
        for (int stop = 0; stop == 0 && turns != limit; ) { turns = turns + 1 & 0xfffffff; if (limit < 0) arrived = true; }
        return 1;
    }

    int locked(int n, String why) {
        synchronized (this) {
            n += 10;
            total++;
        }
        return n;
    }
    static int sleeper(int n) {
        String kept = "kept";
        LockSupport.park();
        return leaf(n);
    }
    static String version() {
        String text = "old";
        return text;
    }
}

class SubjectLate { static void run() { Subject.arrived = true; } }

/** What a debugger does, to code that has become hot. */
public class Debugging extends Tool {
    static final int WARM = Integer.getInteger("warm", 30_000);

    public static void main(String[] args) throws Exception {
        Subject subject = new Subject();
        for (int i = 0; i < WARM; i++) {
            Subject.mixed(i);
            Subject.outer(false);
            Subject.spin(3);
            subject.locked(i, "");
            subject.fields();
            if (i % 100 == 0) Subject.guarded(new int[1]);
        }
        Subject.total = 0;
        enable(BREAKPOINT, true, null);
        enable(FRAME_POP, true, null);
        events(subject);
        for (Thread.Builder builder : new Thread.Builder[] {Thread.ofPlatform().name("platform"), Thread.ofVirtual().name("virtual")}) {
            variables(builder);
            orders(builder, subject);
        }
        running();
        virtualThreads();
        suspendedContender();
        prepare();
        obsolete();
    }

    static void with(Runnable work, int... events) {
        for (int event : events) enable(event, true, Thread.currentThread());
        work.run();
        for (int event : events) enable(event, false, Thread.currentThread());
    }

    static class NeverThrown extends RuntimeException {}
    static void overflow() { try { overflow(); } catch (NeverThrown e) {} }

    static void events(Subject subject) throws Exception {
        with(() -> Subject.mixed(3), STEP, ENTRY, EXIT);
        with(() -> Subject.guarded(null), ENTRY, EXIT, EXCEPTION, CATCH);
        with(() -> { try { overflow(); } catch (StackOverflowError e) { say("overflowed"); } }, EXCEPTION, EXIT);
        for (String name : new String[] {"thing", "total"}) say("watch " + watch(Subject.class.getDeclaredField(name), true));
        with(subject::fields, ACCESS, MODIFICATION);
        for (String name : new String[] {"thing", "total"}) say("unwatch " + watch(Subject.class.getDeclaredField(name), false));
        with(subject::fields, ACCESS, MODIFICATION);

        // A breakpoint in a method that has been inlined, and steps from there into its compiled caller.
        breakpoint(method(Subject.class, "leaf"), 1, true);
        atBreakpoint = () -> {
            int depth = depthOf(null, "leaf") - 1;
            say("doubled " + local(null, depth, 1, 'I') + ", caller has " + local(null, depth + 1, 1, 'J') + ", " + notifyFramePop(null, depth + 1));
            enable(STEP, true, Thread.currentThread());
        };
        Subject.mixed(8);
        enable(STEP, false, Thread.currentThread());
        breakpoint(method(Subject.class, "leaf"), 1, false);
        atBreakpoint = null;
    }

    static Thread started(Thread.Builder builder, Runnable work) throws InterruptedException {
        Subject.arrived = false;
        Subject.running = true;
        Thread t = builder.start(work);
        while (!Subject.arrived) Thread.sleep(1);
        return t;
    }

    static void variables(Thread.Builder builder) throws Exception {
        Thread t = started(builder, () -> say(Subject.outer(true)));
        say("running: " + local(t, 0, 0, 'I'));
        suspend(t, true);
        int inner = depthOf(t, "inner"), outer = inner + 1;
        say(local(t, inner, 2, 'I') + " " + local(t, inner, 3, 'L') + " " + local(t, outer, 1, 'J') + " " + local(t, outer, 3, 'L'));
        say(local(t, outer, 4, 'I') + ", " + local(t, outer, 3, 'I') + ", " + local(t, outer, 40, 'I') + ", " + local(t, outer, 0, 'T'));
        if (!t.isVirtual()) {
            say("set " + setInt(t, inner, 0, 9) + " " + setObject(t, outer, 3, new StringBuilder("after")) + " " + setObject(t, outer, 3, t));
            System.gc();
            say("now " + local(t, inner, 0, 'I') + " " + local(t, outer, 3, 'L'));
        }
        Subject.running = false;
        suspend(t, false);
        t.join();
    }

    static void awaitSuspended(Thread t) throws InterruptedException {
        while ((state(t) & 0x100000) == 0) Thread.sleep(1);
    }

    static void orders(Thread.Builder builder, Subject subject) throws Exception {
        breakpoint(method(Subject.class, "locked"), 2, true);
        Thread t = builder.start(() -> say("returned " + subject.locked(1, "why") + ", holding " + Thread.holdsLock(subject)));
        awaitSuspended(t);
        say(local(t, 0, 0, 'T') + " " + local(t, 0, 1, 'I') + " " + monitors(t) + ", pop " + popFrame(t));
        suspend(t, false);
        awaitSuspended(t);
        say(local(t, 0, 1, 'I') + " " + local(t, 0, 2, 'L') + ", return " + returnEarly(t, -5));
        enable(EXIT, true, t);
        suspend(t, false);
        t.join();

        t = builder.start(() -> { try { subject.locked(1, ""); } catch (SubjectError e) { say("stopped, holding " + Thread.holdsLock(subject)); } });
        awaitSuspended(t);
        breakpoint(method(Subject.class, "locked"), 2, false);
        say("stop " + stop(t, new SubjectError()));
        suspend(t, false);
        t.join();
    }

    /** Changes a thread that is in a loop with no calls. */
    static void running() throws Exception {
        for (int way = 0; way < 3; way++) {
            Thread t = started(Thread.ofPlatform(), () -> { try { say("spun " + Subject.spin(-1)); } catch (SubjectError e) { say("stopped"); } });
            Thread.sleep(30); // makes it likely that the loop is compiled; the output is the same if it is not
            suspend(t, true);
            say(way == 0 ? setInt(t, 0, 2, 1) : way == 1 ? returnEarly(t, 2) : stop(t, new SubjectError()));
            suspend(t, false);
            t.join();
        }
    }

    static void virtualThreads() throws Exception {
        enable(VIRTUAL_START, true, null);
        enable(VIRTUAL_END, true, null);
        Thread t = Thread.ofVirtual().name("sleeper").start(() -> Subject.sleeper(4));
        await(t, Thread.State.WAITING);
        say("all " + suspendVirtuals(true, null) + ", again " + suspend(t, true));
        System.gc();
        int depth = depthOf(t, "sleeper");
        say(local(t, depth, 0, 'I') + " " + local(t, depth, 1, 'L') + " " + notifyFramePop(t, depth) + " " + popFrame(t));
        enable(STEP, true, t);
        LockSupport.unpark(t);
        Thread.sleep(20); // time for a faulty VM to resume it; a correct one passes whatever the length
        say("still in " + (depthOf(t, "sleeper") >= 0));
        suspendVirtuals(false, null);
        t.join();
        enable(VIRTUAL_START, false, null);
        enable(VIRTUAL_END, false, null);
    }

    /** A suspended thread neither takes a monitor nor keeps those behind it from doing so. */
    static void suspendedContender() throws Exception {
        Object lock = new Object();
        Thread[] threads = new Thread[2];
        synchronized (lock) {
            for (int i = 0; i < 2; i++) {
                threads[i] = Thread.ofPlatform().name("contender " + i).start(() -> { synchronized (lock) { say(Thread.currentThread().getName()); } });
                await(threads[i], Thread.State.BLOCKED);
            }
            suspend(threads[0], true);
        }
        threads[1].join();
        synchronized (lock) { suspend(threads[0], false); }
        threads[0].join();
    }

    /** No thread runs a class while a debugger is being told of it. */
    static void prepare() throws Exception {
        Subject.arrived = false;
        enable(PREPARE, true, null);
        Thread first = Thread.ofPlatform().start(() -> SubjectLate.run());
        awaitSuspended(first);
        enable(PREPARE, false, null);
        Thread second = Thread.ofPlatform().start(() -> SubjectLate.run());
        second.join(50);
        say("ran early " + Subject.arrived);
        suspend(first, false);
        second.join();
    }

    static void obsolete() throws Exception {
        byte[] bytes = ClassFile.of().transformClass(ClassFile.of().parse(Subject.class.getResourceAsStream("Subject.class").readAllBytes()),
            ClassTransform.transformingMethodBodies(m -> m.methodName().equalsString("version"), (code, e) -> {
                if (e instanceof ConstantInstruction) code.ldc("new"); else code.with(e);
            }));
        breakpoint(method(Subject.class, "version"), 1, true);
        atBreakpoint = () -> say("redefined " + redefine(Subject.class, bytes) + " " + stack(null).split(" ")[depthOf(null, "version") - 1]);
        say(Subject.version() + " " + Subject.version());
    }
}
