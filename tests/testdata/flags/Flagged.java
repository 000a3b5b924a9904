import java.lang.management.ManagementFactory;
import javax.management.ObjectName;

/** Shows what a flag has done to the VM. */
public class Flagged {
    static class Late {}

    static int holeWithResult() { return 0; }
    static void holeWithCode() { System.gc(); }
    void holeWithReceiver() {}

    public static void main(String[] args) throws Exception {
        new Late();
        System.gc();
        System.gc();
        System.out.println("verbose " + ManagementFactory.getClassLoadingMXBean().isVerbose() + ", " + System.getProperty("sun.boot.library.path"));
        for (String option : args) {
            System.out.println(ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                    "vmNativeMemory", new Object[] {new String[] {option}}, new String[] {String[].class.getName()}));
        }
    }
}
