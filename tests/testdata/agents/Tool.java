import java.lang.reflect.*;

/** JVMTI, as agent.c passes it on. A method that returns an int gives the jvmtiError. */
public class Tool {
    static final int PREPARE = 56, EXCEPTION = 58, CATCH = 59, STEP = 60, FRAME_POP = 61, BREAKPOINT = 62, ACCESS = 63, MODIFICATION = 64, ENTRY = 65, EXIT = 66,
        COMPILED = 68, WAIT = 73, WAITED = 74, CONTENDING = 75, CONTENDED = 76, FREE = 83, VIRTUAL_START = 87, VIRTUAL_END = 88;

    /** Events are printed if they concern a class whose name starts with Subject. */
    static native int enable(int event, boolean on, Thread thread);
    static native long count(int event);
    /** The agent runs this at each breakpoint. */
    static volatile Runnable atBreakpoint;
    static native int breakpoint(Executable method, int line, boolean on);
    static native int watch(Field field, boolean on);
    static native int notifyFramePop(Thread thread, int depth);

    static native int suspend(Thread thread, boolean on);
    static native int suspendVirtuals(boolean on, Thread except);
    static native int state(Thread thread);
    static native int stop(Thread thread, Throwable exception);
    static native int popFrame(Thread thread);
    static native int returnEarly(Thread thread, int value);
    /** Each frame is name@location, with a star if its method is obsolete. */
    static native String stack(Thread thread);
    static native String local(Thread thread, int depth, int slot, char kind);
    static native int setInt(Thread thread, int depth, int slot, int value);
    static native int setObject(Thread thread, int depth, int slot, Object value);
    static native String monitors(Thread thread);
    static native String usage(Object object);
    static native String describe(Thread thread);
    static native int redefine(Class<?> c, byte[] bytes);

    static native void printClass(Class<?> c);
    static native int countFields(Class<?> c);
    static native void printErrors();
    static native void printRawMonitors(Thread agentThread);
    static native void tag(Object object, long tag);
    static native void printReferences(Object start);
    static native void printHeap(Class<?> only);
    static native int rootKinds(long tag);
    static native void collect();

    static Method method(Class<?> c, String name) {
        for (Method m : c.getDeclaredMethods()) if (m.getName().equals(name)) return m;
        throw new IllegalArgumentException(name);
    }

    /** Returns the depth of the newest frame of a method, or -1. */
    static int depthOf(Thread thread, String name) {
        String[] frames = stack(thread).split(" ");
        for (int i = 0; i < frames.length; i++) if (frames[i].startsWith(name + "@")) return i;
        return -1;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void say(Object text) { System.out.println(text); }
}
