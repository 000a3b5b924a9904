import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import javax.management.ObjectName;

/** Checks through the DiagnosticCommand bean that each command shows what the program has just done. */
public class Runbook {
    static String ask(String operation, String... arguments) throws Exception {
        var bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        var server = ManagementFactory.getPlatformMBeanServer();
        return (String) (arguments.length == 0 && operation.startsWith("system") ? server.invoke(bean, operation, null, null)
                : server.invoke(bean, operation, new Object[] {arguments}, new String[] {String[].class.getName()}));
    }

    static long figure(String text, String pattern) {
        var found = Pattern.compile(pattern).matcher(text);
        if (!found.find()) throw new AssertionError(pattern + " is not in\n" + text);
        return Long.parseLong(found.group(1));
    }

    static void show(String what, Object... facts) { System.out.println(what + " " + Arrays.toString(facts)); }

    static String read(String file) throws Exception { return Files.readString(Path.of(file)); }

    static void nativeMemory() throws Exception {
        show("no baseline", ask("vmNativeMemory", "summary.diff").strip(), ask("vmNativeMemory", "detail").strip(), ask("vmNativeMemory", "scale=x").strip());
        show("baseline", ask("vmNativeMemory", "baseline").strip());
        var buffer = ByteBuffer.allocateDirect(20 << 20);
        var started = new CountDownLatch(10);
        for (int i = 0; i < 10; i++)
            Thread.ofPlatform().daemon().stackSize(4 << 20).start(() -> {
                started.countDown();
                while (true) java.util.concurrent.locks.LockSupport.park();
            });
        started.await();
        String diff = ask("vmNativeMemory", "summary.diff", "scale=MB"), summary = ask("vmNativeMemory", "scale=1");
        show("growth", figure(diff, "Other \\(reserved=\\d+MB \\+(\\d+)MB"), figure(diff, "threads #\\d+ \\+(\\d+)") >= 10, figure(diff, "stack: reserved=\\d+MB \\+(\\d+)MB") >= 40);
        long sum = Pattern.compile("(?m)^- .*committed=(\\d+)").matcher(summary).results().mapToLong(m -> Long.parseLong(m.group(1))).sum();
        show("totals", figure(summary, "Java Heap \\(reserved=(\\d+)") >> 20, Math.abs(sum - figure(summary, "Total: .*committed=(\\d+)")) < 1 << 20);
        try (var arena = java.lang.foreign.Arena.ofConfined()) { arena.allocate(30 << 20); }
        show("freed", figure(ask("vmNativeMemory", "scale=MB"), "Other \\(reserved=(\\d+)MB"));
        java.lang.ref.Reference.reachabilityFence(buffer);
    }

    static void logs() throws Exception {
        try { ask("vmLog", "list", "\n", "VM.version"); } catch (javax.management.RuntimeMBeanException e) { show("two commands", e.getCause().getClass()); }
        System.gc();
        ask("vmLog", "output=late.log", "what=gc,safepoint", "decorators=tags");
        System.gc();
        java.lang.management.ManagementFactory.getThreadMXBean().findDeadlockedThreads(); // a stop is logged before the next one begins
        ask("vmLog", "rotate");
        show("listed", ask("vmLog", "list").matches("(?s).*#2: file=late.log all=off\\S*,safepoint=info\\S* tags .*"), ask("vmLog", "output=#9", "what=gc").strip());
        ask("vmLog", "disable");
        System.gc();
        String log = read("late.log.0");
        show("logged", log.split("Pause Full").length - 1, log.contains("[safepoint] Safepoint \""), read("late.log").contains("Pause Full"));
    }

    static class Late {}

    static int hot(int n) { return n * 31 + 7; }

    static void tables() throws Exception {
        long before = figure(ask("vmStringtable"), "Number of entries +: +(\\d+)");
        var kept = new ArrayList<String>();
        for (int i = 0; i < 5000; i++) kept.add(("interned " + i).intern());
        show("strings", (figure(ask("vmStringtable"), "Number of entries +: +(\\d+)") - before + 500) / 1000, ask("vmStringtable", "-verbose").contains("13: interned 4999\n"), kept.size());
        new Late();
        show("events", ask("vmEvents").contains("Classes loaded (20 events)"), ask("vmEvents", "log=heap", "max=1").split("Event: ").length - 1);
        show("classes", ask("vmClasses").contains("Runbook$Late"), ask("vmMetaspace", "show-loaders", "show-classes").contains("Runbook$Late"),
                figure(ask("vmMetaspace", "basic"), "Metaspace +used (\\d+)K") > 1000);
        for (int n = 0; !Files.exists(Path.of("perf.map")) || !read("perf.map").contains("Runbook.tables()"); ask("compilerPerfmap", "perf.map"))
            for (int i = 0; i < 100_000; i++) n = hot(n);
        show("perf map", read("perf.map").lines().allMatch(line -> line.matches("0x\\p{XDigit}{16} 0x\\p{XDigit}{16} .*")));
    }

    static void process() throws Exception {
        String map = ask("systemMap");
        ask("systemDumpMap", "-F=map.txt");
        show("map", map.contains("JAVAHEAP"), map.contains("STACK-"), map.contains("libjava.so"), read("map.txt").contains("JAVAHEAP"));
        show("C's heap", ask("systemTrimNativeHeap").startsWith("Trim native heap: RSS+Swap: "), ask("systemNativeHeapInfo").contains("</malloc>"));
    }

    public static void main(String[] args) throws Exception {
        nativeMemory();
        logs();
        tables();
        process();
    }
}
