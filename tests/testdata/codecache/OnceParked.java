import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import javax.management.ObjectName;

/** Has a method in which a virtual thread has parked compiled again and again, and counts the code that is left of it. */
public class OnceParked {
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(Object.class));
    static final MethodHandle CALL = SITE.dynamicInvoker();

    static Object work(boolean park) {
        try {
            if (park) Thread.sleep(1);
            return (Object) CALL.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 10; round++) {
            SITE.setTarget(MethodHandles.constant(Object.class, new Object()));
            System.gc();
            Thread.startVirtualThread(() -> work(true)).join();
            for (int i = 0; i < 5000; i++) work(false);
        }
        System.gc();
        String list = (String) ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerCodelist", null, null);
        System.out.println(list.lines().filter(line -> line.contains("OnceParked.work")).count());
    }
}
