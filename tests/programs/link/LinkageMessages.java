// stress: 20000
// The messages of linkage errors name the loaders and the nests that are at fault.
import module java.base;
import java.lang.classfile.attribute.*;

public class LinkageMessages {
    public static class Token {}
    public static class Api { public static Token field; public static Token make() { return new Token(); } public void take(Token t) {} }
    public interface Face { void take(Token t); }
    public static class Calls implements Runnable { public void run() { new Token(); Api.make(); } }
    public static class Reads implements Runnable { public void run() { new Token(); Object o = Api.field; } }
    public static class Overrides extends Api implements Runnable { public void take(Token t) {} public void run() {} }
    public static class Implements implements Face, Runnable { public void take(Token t) {} public void run() {} }
    abstract static class Sealed {}
    public static class Extends extends Sealed implements Runnable { public void run() {} }

    static class Own extends ClassLoader {
        Own() { super("own", LinkageMessages.class.getClassLoader()); }
        Class<?> define(byte[] b) { return defineClass(null, b, 0, b.length); }
        Class<?> define(String name, byte[] b) { return defineClass(name, b, 0, b.length); }
    }

    public static void main(String[] args) throws Throwable {
        Api.make();
        for (String user : List.of("Calls", "Reads", "Overrides", "Implements", "Extends", "Token")) {
            show(user, () -> {
                Own loader = new Own();
                loader.define(bytesOf("Token"));
                ((Runnable) loader.define(bytesOf(user)).getConstructor().newInstance()).run();
            });
        }
        show("a public lookup from another loader", () -> {
            Own loader = new Own();
            Class<?> from = loader.define(bytesOf("Token"));
            MethodHandles.publicLookup().in(from).findStatic(Api.class, "make", MethodType.methodType(Token.class));
        });
        for (String host : List.of("Missing", "Caller", "java.lang.String")) show("nest host " + host, () -> callPrivate(ClassDesc.of(host)));
        show("a long name", () -> new Own().define("n".repeat(70_000), new byte[1]));
        show("an old name that ends in a slash", () -> new Own().define(ClassFile.of().build(ClassDesc.of("p.slashX"), c -> c.withVersion(45, 3)) instanceof byte[] b
                ? new String(b, StandardCharsets.ISO_8859_1).replace("slashX", "slash/").getBytes(StandardCharsets.ISO_8859_1) : null));
        show("a hidden member class", () -> MethodHandles.lookup().defineHiddenClass(bytesOf("Token"), false).lookupClass().getDeclaringClass());
    }

    static void callPrivate(ClassDesc host) throws Exception {
        ClassDesc target = ClassDesc.of("Target");
        Own loader = new Own();
        Class<?> caller = loader.define(ClassFile.of().build(ClassDesc.of("Caller"), c -> c.withFlags(ClassFile.ACC_PUBLIC)
                .withMethodBody("run", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, m -> m.invokestatic(target, "m", ConstantDescs.MTD_void).return_())));
        loader.define(ClassFile.of().build(target, c -> c.with(NestHostAttribute.of(host))
                .withMethodBody("m", ConstantDescs.MTD_void, ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC, CodeBuilder::return_)));
        caller.getMethod("run").invoke(null);
    }

    interface Action { void run() throws Throwable; }

    static void show(String label, Action action) {
        try {
            action.run();
            System.out.println(label + ": ok");
        } catch (Throwable e) {
            Throwable thrown = e instanceof InvocationTargetException ? e.getCause() : e;
            System.out.println(label + ": " + thrown.toString().replaceAll("(@|0x)[0-9a-f]+|( in class file) .*", "$1$2"));
        }
    }

    static byte[] bytesOf(String name) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream("LinkageMessages$" + name + ".class")) { return in.readAllBytes(); }
    }
}
