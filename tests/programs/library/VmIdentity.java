import java.lang.management.ManagementFactory;
import java.util.Set;

/** Libraries and monitors decide what to do by the VM's name and version, and by the exact names of its pools and collectors. */
public class VmIdentity {
    public static void main(String[] args) {
        String name = System.getProperty("java.vm.name");
        System.out.println(name.contains("OpenJDK") + " " + name.contains("J9") + " " + name.endsWith("64-Bit Server VM"));
        System.out.println(Runtime.Version.parse(System.getProperty("java.vm.version")).feature());

        Set<String> pools = Set.of("G1 Old Gen", "Tenured Gen", "tenured-SOA", "G1 Eden Space", "Eden Space", "nursery-allocate",
            "G1 Survivor Space", "Survivor Space", "nursery-survivor", "Metaspace", "class storage");
        Set<String> collectors = Set.of("G1 Old Generation", "MarkSweepCompact", "global", "G1 Young Generation", "Copy", "scavenge");
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> pools.contains(p.getName())).count());
        System.out.println(ManagementFactory.getGarbageCollectorMXBeans().stream().filter(c -> collectors.contains(c.getName())).count());
    }
}
