import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** What the VM has only reserved must not count against ulimit -d or strict overcommit, and its pools must explain what is resident. */
public class Committed {
    static long status(String field) throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith(field))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum() >> 10;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            try {
                for (var kept = new LinkedList<long[]>(); ; ) kept.add(new long[Integer.parseInt(args[0])]);
            } catch (OutOfMemoryError e) {
                System.out.println(e.getMessage() + ", with room left: " + (status("VmData") < 1000000 / 1024 - 16));
            }
            return;
        }
        long atStart = status("VmData");
        for (int i = 0; i < 100; i++) Thread.ofPlatform().daemon().start(() -> { for (;;) LockSupport.park(); });
        System.out.println("at the start " + (atStart < 1024) + ", for a thread " + ((status("VmData") - atStart) / 100 < 8));
        var memory = ManagementFactory.getMemoryMXBean();
        long outside = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().startsWith("miscellaneous")).mapToLong(p -> p.getUsage().getCommitted()).sum();
        System.out.println("Go's memory is a pool " + (outside > 1 << 20 && memory.getNonHeapMemoryUsage().getCommitted() > outside));
    }
}
