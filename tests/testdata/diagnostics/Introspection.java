import com.sun.management.*;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;
import javax.management.remote.*;

/** What a program sees of itself through the beans, by attaching to itself, and as its own JMX client. */
public class Introspection {
    static final java.lang.management.ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile Object sink;

    static void show(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }

    static void attempt(String label, Patient.Work work) {
        try { work.run(); } catch (Exception e) { show(label, e.getClass().getName()); }
    }

    static void locks() throws Exception {
        THREADS.setThreadContentionMonitoringEnabled(true);
        Patient.tangle();
        Thread.sleep(30); // the blocked and waited times below must include this
        for (ThreadInfo i : THREADS.getThreadInfo(Patient.THREADS.stream().mapToLong(Thread::threadId).toArray(), true, true)) {
            show(i.getThreadName(), i.getThreadState(), i.getLockInfo() == null ? null : i.getLockInfo().getClassName(), i.getLockOwnerName(), i.getStackTrace().length,
                    (i.getThreadState() == Thread.State.BLOCKED ? i.getBlockedTime() : i.getWaitedTime()) >= 25, i.isInNative(), i.isSuspended());
            for (MonitorInfo m : i.getLockedMonitors()) show("  locked", m.getClassName(), m.getLockedStackDepth(), m.getLockedStackFrame());
            for (LockInfo l : i.getLockedSynchronizers()) show("  owns", l.getClassName());
        }
        show("deadlocked", THREADS.findMonitorDeadlockedThreads(), THREADS.findDeadlockedThreads().length);
    }

    static void notifications() throws Exception {
        var heard = new LinkedBlockingQueue<Notification>();
        var collections = new LinkedBlockingQueue<GarbageCollectionNotificationInfo>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((n, _) -> heard.add(n), null, null);
        var collectors = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class);
        for (var collector : collectors)
            ((NotificationEmitter) collector).addNotificationListener((n, _) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) n.getUserData());
                if (info.getGcCause().equals("System.gc()")) collections.add(info);
                throw new IllegalStateException("this must not end the notifications");
            }, null, null);
        var old = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getType() == MemoryType.HEAP && p.isUsageThresholdSupported()).findAny().get();
        old.setUsageThreshold(30 << 20);
        for (int round = 0; round < 2; round++) {
            sink = new byte[40 << 20];
            System.gc();
            Notification n = heard.take();
            var crossing = MemoryNotificationInfo.from((CompositeData) n.getUserData());
            show(n.getType(), crossing.getCount(), crossing.getUsage().getUsed() > 40 << 20, old.isUsageThresholdExceeded());
            sink = null;
            System.gc();
            collections.take();
            var note = collections.take();
            GcInfo info = note.getGcInfo(), last = collectors.stream().filter(c -> c.getName().equals(note.getGcName())).findAny().get().getLastGcInfo();
            long freed = info.getMemoryUsageBeforeGc().get(old.getName()).getUsed() - info.getMemoryUsageAfterGc().get(old.getName()).getUsed();
            show(note.getGcAction(), freed > 35 << 20, last.getId() >= info.getId(), info.getEndTime() <= ManagementFactory.getRuntimeMXBean().getUptime(), info.containsKey("GcThreadCount"));
            while (old.isUsageThresholdExceeded()) Thread.sleep(1);
        }
        old.setCollectionUsageThreshold(1);
        System.gc();
        show(heard.take().getType(), old.isCollectionUsageThresholdExceeded());
    }

    static void flags() throws Exception {
        var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        vm.setVMOption("HeapDumpPath", "é");
        vm.setVMOption("HeapDumpGzipLevel", "3");
        vm.setVMOption("PrintConcurrentLocks", "true");
        for (String name : List.of("HeapDumpPath", "HeapDumpGzipLevel", "PrintConcurrentLocks", "PrintClassHistogram", "MaxHeapSize")) show(name, vm.getVMOption(name));
        attempt("range", () -> vm.setVMOption("HeapDumpGzipLevel", "10"));
        attempt("absent", () -> vm.getVMOption("Absent"));
        attempt("no directory", () -> vm.dumpHeap("/absent/x.hprof", true));
        ManagementFactory.getMemoryMXBean().setVerbose(false);
        show("verbose", ManagementFactory.getMemoryMXBean().isVerbose(), ManagementFactory.getCompilationMXBean().getTotalCompilationTime() > 0);
    }

    static void self() throws Exception {
        var self = VirtualMachine.attach("" + ProcessHandle.current().pid());
        self.loadAgent("agent.jar", "mine");
        show("agent", System.getProperty("agent"));
        self.loadAgentPath(System.getProperty("late"), "0");
        try {
            self.loadAgentPath(System.getProperty("late"), "7");
        } catch (com.sun.tools.attach.AgentInitializationException e) {
            show("native agent", e.returnValue());
        }
        String address = self.getAgentProperties().getProperty("com.sun.management.jmxremote.localConnectorAddress");
        try (var client = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            Object dump = client.getMBeanServerConnection().invoke(commands, "threadPrint", new Object[] {new String[] {"-l"}}, new String[] {String[].class.getName()});
            show("commands", dump.toString().contains("Found 1 deadlock."), client.getMBeanServerConnection().invoke(commands, "gcRun", null, null));
            attempt("local only", () -> client.getMBeanServerConnection().invoke(commands, "managementAgentStop", null, null));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            locks();
            notifications();
            flags();
        }
        self();
    }
}
