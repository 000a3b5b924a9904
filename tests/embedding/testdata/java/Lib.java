import java.lang.foreign.*;
import java.lang.invoke.*;

/** The Java side of the libraries in testdata/native. */
public class Lib {
    public static volatile int ticks;

    public static void load(String path) { System.load(path); }

    /** Calls back, with IDs that the library keeps from its first call. */
    public static native int viaC(int x);
    static int square(int x) {
        if (x < 0) System.exit(-x);
        return x * x;
    }

    static int tick() { return ++ticks; }

    /** Starts a C thread that calls tick through an upcall stub until it is told to stop. */
    public static void tickInC(String path) throws Throwable {
        Linker.nativeLinker().downcallHandle(find(path, "start_ticking"), FunctionDescriptor.ofVoid(ValueLayout.ADDRESS)).invoke(tickStub());
        while (ticks < 100) Thread.sleep(1);
    }

    /** Has one new C thread call tick. */
    public static void tickOnThread(String path, long stackSize) throws Throwable {
        var type = FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG);
        Linker.nativeLinker().downcallHandle(find(path, "tick_on_thread"), type).invoke(tickStub(), stackSize);
    }

    private static MemorySegment tickStub() throws ReflectiveOperationException {
        var tick = MethodHandles.lookup().findStatic(Lib.class, "tick", MethodType.methodType(int.class));
        return Linker.nativeLinker().upcallStub(tick, FunctionDescriptor.of(ValueLayout.JAVA_INT), Arena.global());
    }

    /** Waits for the C thread to make more calls, joins it, and returns what a last call gives. */
    public static int stopTicking(String path) throws Throwable {
        return (int) Linker.nativeLinker().downcallHandle(find(path, "stop_ticking"), FunctionDescriptor.of(ValueLayout.JAVA_INT)).invoke();
    }

    private static MemorySegment find(String path, String name) { return SymbolLookup.libraryLookup(path, Arena.global()).findOrThrow(name); }
}
