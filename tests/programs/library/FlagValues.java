// flags: -Xmx64m -Xss2m -XX:MaxGCPauseMillis=50 -XX:MaxRAMPercentage=12.5 -XX:G1RSetUpdatingPauseTimePercent=0xA -XX:-StackTraceInThrowable -XX:CompileCommand=dontinline,FlagValues::main
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

public class FlagValues {
    public static void main(String[] args) {
        var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        vm.setVMOption("G1PeriodicGCSystemLoadThreshold", "0.25");
        vm.setVMOption("MaxHeapFreeRatio", "90");
        for (String name : ("MaxHeapSize ThreadStackSize MaxGCPauseMillis MaxRAMPercentage G1RSetUpdatingPauseTimePercent StackTraceInThrowable CompileCommand "
                + "G1PeriodicGCSystemLoadThreshold MaxHeapFreeRatio SurvivorRatio OnError ObjectAlignmentInBytes TrustFinalNonStaticFields Absent").split(" ")) {
            try {
                System.out.println(vm.getVMOption(name));
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        for (String name : new String[] {"MaxHeapFreeRatio", "MaxGCPauseMillis"}) {
            try {
                vm.setVMOption(name, "101");
            } catch (IllegalArgumentException e) {
                System.out.println(name + " is refused, with " + e.getStackTrace().length + " frames");
            }
        }
    }
}
