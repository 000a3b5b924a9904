import java.lang.instrument.*;
import java.security.ProtectionDomain;

public class Premain implements ClassFileTransformer {
    static Instrumentation instrumentation;
    static String report;

    public static void premain(String name, Instrumentation given) {
        report = name;
        (instrumentation = given).addTransformer(new Premain(), true);
    }

    @Override public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (redefined != null) report = report.concat(" saw ").concat(name);
        return null;
    }

    public static String retransform() throws Exception {
        instrumentation.retransformClasses(Premain.class);
        return report;
    }
}
