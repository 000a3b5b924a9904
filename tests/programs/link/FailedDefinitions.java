// A class whose superclass is missing costs nothing afterwards, though its loader lives on.
// flags: -Xmx32m
// stress: 20000
import module java.base;

public class FailedDefinitions {
    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Orphan"),
            c -> c.withSuperclass(ClassDesc.of("Missing")).constantPool().utf8Entry("x".repeat(60_000)));
        long before = residentMegabytes();
        int failures = 0;
        for (int i = 0; i < 4000; i++) {
            try { MethodHandles.lookup().defineClass(bytes); } catch (NoClassDefFoundError e) { failures++; }
        }
        System.out.println(failures + " failures of 60 KB kept under half of that: " + (residentMegabytes() - before < 120));
    }
}
