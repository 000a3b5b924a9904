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
        var linker = Linker.nativeLinker();
        var tick = MethodHandles.lookup().findStatic(Lib.class, "tick", MethodType.methodType(int.class));
        var stub = linker.upcallStub(tick, FunctionDescriptor.of(ValueLayout.JAVA_INT), Arena.global());
        linker.downcallHandle(find(path, "start_ticking"), FunctionDescriptor.ofVoid(ValueLayout.ADDRESS)).invoke(stub);
        while (ticks < 100) Thread.sleep(1);
    }

    /** Waits for the C thread to make more calls, joins it, and returns what a last call gives. */
    public static int stopTicking(String path) throws Throwable {
        return (int) Linker.nativeLinker().downcallHandle(find(path, "stop_ticking"), FunctionDescriptor.of(ValueLayout.JAVA_INT)).invoke();
    }

    private static MemorySegment find(String path, String name) { return SymbolLookup.libraryLookup(path, Arena.global()).findOrThrow(name); }
}
