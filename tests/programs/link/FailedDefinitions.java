// A class that cannot be defined costs nothing afterwards, though its loader lives on.
// flags: -Xmx32m
// stress: 20000
import module java.base;

public class FailedDefinitions {
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static class Token { }

    public static Token token;

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    static byte[] large(String name, Consumer<ClassBuilder> more) {
        return ClassFile.of().build(ClassDesc.of(name), more.andThen(c -> c.constantPool().utf8Entry("x".repeat(60_000))));
    }

    static void retry(String what, Definer loader, IntFunction<byte[]> bytes) throws IOException {
        long before = residentMegabytes();
        int failures = 0;
        for (int i = 0; i < 4000; i++) {
            try { loader.define(bytes.apply(i)); } catch (LinkageError e) { failures++; }
        }
        System.out.println(what + ": " + failures + " failures of 60 KB kept under half of that: " + (residentMegabytes() - before < 120));
    }

    public static void main(String[] args) throws Exception {
        Definer loader = new Definer();
        byte[] orphan = large("p0000.Orphan", c -> c.withSuperclass(ClassDesc.of("Missing")));
        int digits = new String(orphan, StandardCharsets.ISO_8859_1).indexOf("0000/Orphan");
        retry("no superclass, each in a new package", loader, i -> {
            System.arraycopy(Integer.toString(1000 + i).getBytes(), 0, orphan, digits, 4);
            return orphan;
        });

        byte[] overrides = large("Overrides", c -> c.withMethod("notify", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_NATIVE, m -> { }));
        retry("overrides a final method", loader, i -> overrides);

        // Reading the field binds the loader to this one's Token.
        ClassDesc tokenType = Token.class.describeConstable().get();
        Class<?> reader = loader.define(large("Reader", c -> c.withMethodBody("<clinit>", ConstantDescs.MTD_void, ClassFile.ACC_STATIC,
            code -> code.getstatic(ClassDesc.of("FailedDefinitions"), "token", tokenType).return_())));
        Class.forName(reader.getName(), true, loader);
        byte[] rival = large(Token.class.getName(), c -> { });
        retry("breaks a loading constraint", loader, i -> rival);
    }
}
