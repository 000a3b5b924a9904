package troupeload;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;

/** The native library that troupe-load generates for each run. */
final class Driver {
    static final int TARGET = 0, CHECK = 1;

    /** The C function that {@link #reenter} is, for a foreign downcall. */
    static final String REENTER = "troupe_load_reenter";

    private Driver() {}

    /** Names the target or its check. JNI calls the method, on its receiver or its class, and otherwise the stub is called. */
    static native void setCallback(int which, Object holder, Method method, long stub);

    /** Gives a thread the memory for one parameter, and the object that stands for it in JNI. */
    static native void setBuffer(int thread, int parameter, ByteBuffer memory, Object argument);

    /** Runs the threads to their end. Returns how many calls they made, or a negated errno. */
    static native long run();

    /** Notes that this thread's call has thrown. Returns whether it is the run's first to do so. */
    static native boolean threw();

    /** Calls the target again, from C. */
    static native long reenter(int depth, long x);
}
