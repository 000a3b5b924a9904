// flags: -Xmx128m -Dcolour=blue
// stress: 20000
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.*;

/** What holds of the platform beans whatever the VM's pools and collectors are called. */
public class PlatformBeans {
    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static volatile Object sink;
    static class Late {}
    interface Work { void run() throws Exception; }

    static void show(String label, Object... values) { System.out.println(label + " " + Arrays.toString(values)); }

    static Thread start(String name, Work work) {
        return Thread.ofPlatform().daemon().name(name).start(() -> { try { work.run(); } catch (Exception e) { sink = e; } });
    }

    static ThreadInfo settled(Thread t, Thread.State state) throws Exception {
        for (ThreadInfo info; ; Thread.sleep(1))
            if ((info = THREADS.getThreadInfo(t.threadId(), 1)).getThreadState() == state && info.getLockInfo() != null) return info;
    }

    static void runtime() {
        var runtime = ManagementFactory.getRuntimeMXBean();
        show("runtime", runtime.getInputArguments().containsAll(List.of("-Xmx128m", "-Dcolour=blue")), runtime.getManagementSpecVersion(),
                runtime.getPid() == ProcessHandle.current().pid(), Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 5000);
        var os = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        show("system", os.getAvailableProcessors() == Runtime.getRuntime().availableProcessors(), os.getTotalMemorySize(), os.getOpenFileDescriptorCount() >= 3);
        var classes = ManagementFactory.getClassLoadingMXBean();
        long before = classes.getTotalLoadedClassCount();
        sink = new Late();
        show("classes", classes.getTotalLoadedClassCount() > before, classes.getLoadedClassCount() > 400, classes.isVerbose());
        var flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("UseCompressedOops", "ObjectAlignmentInBytes", "MaxHeapSize")) show(name, flags.getVMOption(name).getValue());
    }

    static void memory() {
        var memory = ManagementFactory.getMemoryMXBean();
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        long count = collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
        sink = new byte[20 << 20];
        memory.gc();
        long full = memory.getHeapMemoryUsage().getUsed();
        long inPools = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getType() == MemoryType.HEAP).mapToLong(p -> p.getUsage().getUsed()).sum();
        sink = null;
        memory.gc();
        show("memory", full - memory.getHeapMemoryUsage().getUsed() > 15 << 20, Math.abs(full - inPools) < 4 << 20, memory.getNonHeapMemoryUsage().getUsed() > 0,
                memory.getHeapMemoryUsage().getMax() == Runtime.getRuntime().maxMemory(),
                collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum() >= count + 2);
        ManagementFactory.getMemoryPoolMXBeans().forEach(MemoryPoolMXBean::resetPeakUsage);
        show("peaks", ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(p -> p.getType() != MemoryType.HEAP || p.getPeakUsage().getUsed() < 20 << 20));
    }

    static void threads() throws Exception {
        long started = THREADS.getTotalStartedThreadCount();
        show("no deadlock", (Object) THREADS.findMonitorDeadlockedThreads());
        Object left = new StringBuilder(), right = new ArrayList<>(), bell = new int[0];
        var both = new CyclicBarrier(2);
        var lock = new ReentrantLock();
        lock.lock();
        Thread a = start("a", () -> { synchronized (left) { both.await(); synchronized (right) { sink = left; } } });
        Thread b = start("b", () -> { synchronized (right) { both.await(); synchronized (left) { sink = right; } } });
        var infos = new ArrayList<>(List.of(settled(a, Thread.State.BLOCKED), settled(b, Thread.State.BLOCKED)));
        Thread waiter = start("waiter", () -> { synchronized (bell) { bell.wait(); } });
        infos.add(settled(waiter, Thread.State.WAITING));
        infos.add(settled(start("parker", lock::lock), Thread.State.WAITING));
        infos.add(settled(start("bystander", () -> { synchronized (left) { sink = left; } }), Thread.State.BLOCKED));
        for (ThreadInfo i : infos)
            show(i.getThreadName(), i.getLockInfo().getClassName(), i.getLockOwnerName(), i.getStackTrace().length, i.getBlockedCount() + i.getWaitedCount() > 0);
        show("deadlock", Arrays.stream(THREADS.getThreadInfo(THREADS.findMonitorDeadlockedThreads())).map(ThreadInfo::getThreadName).sorted().toArray());
        show("counts", THREADS.getTotalStartedThreadCount() - started >= 5, THREADS.getDaemonThreadCount() >= 5,
                THREADS.getThreadCount() == THREADS.getAllThreadIds().length, THREADS.getPeakThreadCount() >= THREADS.getThreadCount());

        long cpu = THREADS.getCurrentThreadCpuTime(), bytes = THREADS.getCurrentThreadAllocatedBytes(), wall = System.nanoTime();
        for (int i = 0; i < 1000; i++) sink = new byte[10_000];
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - bytes;
        while (THREADS.getCurrentThreadCpuTime() - cpu < 30_000_000) sink = bell;
        show("used", allocated >= 10_000_000 && allocated < 11_000_000, System.nanoTime() - wall >= 25_000_000, THREADS.getThreadCpuTime(waiter.threadId()) < cpu);
        waiter.interrupt();
        waiter.join();
        while (THREADS.getThreadInfo(waiter.threadId()) != null) Thread.sleep(1);
        show("ended", THREADS.getThreadCpuTime(waiter.threadId()));
    }

    /** Monitoring tools read every attribute, and expect only UnsupportedOperationException. */
    static void server() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        var broken = new TreeSet<String>();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            for (var attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) broken.add(attribute.getName());
                }
            }
        }
        show("broken attributes", broken);
    }

    public static void main(String[] args) throws Exception {
        runtime();
        memory();
        threads();
        server();
    }
}
