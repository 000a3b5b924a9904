import java.lang.foreign.*;
import java.lang.management.ManagementFactory;

public class Probed {
    public static long crash() throws Throwable {
        Linker linker = Linker.nativeLinker();
        var type = FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG);
        return (long) linker.downcallHandle(linker.defaultLookup().findOrThrow("strlen"), type).invokeExact(16L);
    }

    public static void spin(int millis) {
        var clock = ManagementFactory.getThreadMXBean();
        for (long end = clock.getCurrentThreadCpuTime() + millis * 1_000_000L; clock.getCurrentThreadCpuTime() < end; ) {
            Thread.onSpinWait();
        }
    }
}
