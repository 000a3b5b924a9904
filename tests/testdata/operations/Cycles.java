import com.sun.management.*;
import java.lang.foreign.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** What a program sees of concurrent cycles. System.gc must run one. */
public class Cycles {
    public static class Plugin {}

    static long count(String collector) {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().filter(b -> b.getName().equals(collector)).mapToLong(b -> b.getCollectionCount()).sum();
    }

    static WeakReference<Object> loadPlugin() throws Exception {
        var loader = new URLClassLoader(new URL[] {Cycles.class.getProtectionDomain().getCodeSource().getLocation()}, null);
        Object plugin = loader.loadClass("Cycles$Plugin").getConstructor().newInstance();
        System.gc();
        System.out.println("kept " + plugin.getClass().getName());
        return new WeakReference<>(loader);
    }

    /** Collections go on, of every kind, while C waits to write into a Java array. */
    static void pin() throws Throwable {
        var linker = Linker.nativeLinker();
        var transfer = FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG);
        var read = linker.downcallHandle(linker.defaultLookup().findOrThrow("read"), transfer, Linker.Option.critical(true));
        var write = linker.downcallHandle(linker.defaultLookup().findOrThrow("write"), transfer, Linker.Option.critical(true));
        int[] pipe = new int[2];
        linker.downcallHandle(linker.defaultLookup().findOrThrow("pipe"), FunctionDescriptor.ofVoid(ValueLayout.ADDRESS), Linker.Option.critical(true)).invokeExact(MemorySegment.ofArray(pipe));
        var reader = new FutureTask<>(() -> {
            byte[] received = new byte[6];
            try { long ignored = (long) read.invokeExact(pipe[0], MemorySegment.ofArray(received), 6L); } catch (Throwable e) { throw new AssertionError(e); }
            return new String(received);
        });
        Thread thread = Thread.ofPlatform().start(reader);
        while (Arrays.stream(thread.getStackTrace()).noneMatch(f -> f.getClassName().equals("Cycles"))) Thread.sleep(1);
        for (int i = 0; i < 10; i++) {
            Thread.sleep(20);
            System.gc();
            ManagementFactory.getPlatformMBeanServer().invoke(new javax.management.ObjectName("com.sun.management:type=DiagnosticCommand"), "gcRun", null, null);
        }
        long ignored = (long) write.invokeExact(pipe[1], MemorySegment.ofArray("pinned".getBytes()), 6L);
        System.out.println(reader.get());
    }

    public static void main(String[] args) throws Throwable {
        var heard = new LinkedBlockingQueue<String>();
        for (var bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) bean).addNotificationListener((n, unused) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) n.getUserData());
                heard.add(info.getGcName() + ", " + info.getGcAction() + ", " + info.getGcCause());
            }, null, null);
        }
        var loader = loadPlugin();
        var kinds = new TreeSet<String>();
        while (!kinds.toString().contains("concurrent cycles")) kinds.add(heard.take());
        kinds.forEach(System.out::println);
        long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        System.gc();
        System.out.println("unloaded " + loader.refersTo(null) + " " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > unloaded));
        System.out.println("cycles " + count("concurrent cycles") + ", full " + count("global") + ", pauses " + (count("concurrent pauses") >= 6));
        var flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        long before = Runtime.getRuntime().totalMemory();
        flags.setVMOption("SoftMaxHeapSize", "" + (24 << 20));
        System.gc();
        System.out.println("soft maximum " + (before > 40 << 20) + " " + (Runtime.getRuntime().totalMemory() <= 24 << 20));
        pin();
    }
}
