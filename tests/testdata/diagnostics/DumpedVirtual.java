import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.concurrent.locks.LockSupport;

/** Dumps its own heap from a virtual thread, while another is parked, and looks for both in the dump. */
public class DumpedVirtual {
    static class ParkedLocal { }
    static class MountedLocal { }

    static Thread parked, mounted;

    static void waitForever() {
        Object local = new ParkedLocal();
        LockSupport.park();
        Reference.reachabilityFence(local);
    }

    static void dump() {
        Object local = new MountedLocal();
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("virtual.hprof", true);
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
        Reference.reachabilityFence(local);
    }

    static void show(Hprof dump, String thread, String local) {
        Integer serial = dump.threadSerials.get(dump.statics.get("DumpedVirtual." + thread));
        dump.frameRoots.forEach((id, place) -> {
            if (dump.instances.containsKey(id) && dump.classNames.get(dump.instances.get(id).type()).equals("DumpedVirtual$" + local)) {
                System.out.println(local + " is on its own thread: " + (serial != null && serial == place[0]) + ", in " + dump.traces.get(place[0]).get(place[1]));
            }
        });
    }

    public static void main(String[] args) throws Exception {
        parked = Thread.startVirtualThread(DumpedVirtual::waitForever);
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        mounted = Thread.ofVirtual().unstarted(DumpedVirtual::dump);
        mounted.start();
        mounted.join();
        var dump = new Hprof("virtual.hprof");
        for (int[] place : dump.localRoots.values()) {
            if (place[1] < 0 != dump.traces.get(place[0]).isEmpty()) throw new AssertionError("a JNI local is in frame " + place[1]);
        }
        show(dump, "parked", "ParkedLocal");
        show(dump, "mounted", "MountedLocal");
    }
}
