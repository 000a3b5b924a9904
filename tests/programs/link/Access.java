// stress: 20000
// Access control (JVMS 5.4.4), nests, and overriding across packages (5.4.5).
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class Access {
    static void constructor(ClassBuilder c, String parent) {
        c.withSuperclass(cd(parent)).withMethodBody("<init>", MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(cd(parent), "<init>", MTD_void).return_());
    }
    static byte[] owner() {
        return gen("a.Owner", c -> {
            c.with(NestMembersAttribute.ofSymbols(cd("a.Mate")));
            Map.of("pub", ACC_PUBLIC, "prot", ACC_PROTECTED, "pack", 0, "priv", ACC_PRIVATE).forEach((name, flag) ->
                    c.withField(name, CD_int, flag | ACC_STATIC).withMethodBody(name, MTD_void, flag | ACC_STATIC, CodeBuilder::return_));
            constructor(c, "java.lang.Object");
        });
    }
    static void probe(String who, String parent, String host, boolean sameLoader) {
        Definer home = new Definer();
        home.define(owner());
        home.define(gen("a.Quiet", c -> c.withFlags(ACC_SUPER)));
        Map<String, Consumer<CodeBuilder>> uses = new TreeMap<>(Map.of("class", b -> b.ldc(cd("a.Quiet")), "array", b -> b.iconst_0().anewarray(cd("a.Quiet").arrayType())));
        for (String m : List.of("pub", "prot", "pack", "priv")) {
            uses.put(m + "Field", b -> b.getstatic(cd("a.Owner"), m, CD_int));
            uses.put(m + "Method", b -> b.invokestatic(cd("a.Owner"), m, MTD_void));
        }
        Definer loader = sameLoader ? home : new Definer() { protected Class<?> findClass(String n) throws ClassNotFoundException { return home.loadClass(n); } };
        Class<?> user = loader.define(gen(who, c -> {
            c.withSuperclass(cd(parent));
            if (host != null) c.with(NestHostAttribute.of(cd(host)));
            uses.forEach((name, use) -> c.withMethodBody(name, MTD_void, ACC_PUBLIC | ACC_STATIC, b -> { use.accept(b); b.return_(); }));
        }));
        p(who, "same loader " + sameLoader, user.getNestHost(), user.getNestMembers().length);
        for (String name : uses.keySet()) v("  " + name, () -> user.getMethod(name).invoke(null));
    }
    static Class<?> level(Definer d, String name, String parent, int flags) {
        return d.define(gen(name, c -> {
            constructor(c, parent);
            c.withMethodBody("m", md("()Ljava/lang/String;"), flags, b -> b.ldc(name).areturn());
            c.withMethodBody("from" + name.charAt(2), md("()Ljava/lang/String;"), ACC_PUBLIC, b -> b.aload(0).invokevirtual(cd(name), "m", md("()Ljava/lang/String;")).areturn());
        }));
    }
    /** The verifier lets any object pass for an interface, so invokespecial has to check its receiver. */
    static void specialInInterface() throws Exception {
        Definer d = new Definer();
        Class<?> face = d.define(gen("a.Face", c -> c.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT)
                .withMethodBody("own", MTD_void, ACC_PRIVATE, CodeBuilder::return_)
                .withMethodBody("call", md("(La/Face;)V"), ACC_PUBLIC | ACC_STATIC, b -> b.aload(0).invokespecial(cd("a.Face"), "own", MTD_void, true).return_())
                .withMethodBody("pass", md("(Ljava/lang/Object;)V"), ACC_PUBLIC | ACC_STATIC, b -> b.aload(0).invokestatic(cd("a.Face"), "call", md("(La/Face;)V"), true).return_())));
        Object member = d.define(gen("a.Member", c -> constructor(c.withInterfaceSymbols(cd("a.Face")), "java.lang.Object"))).getConstructor().newInstance();
        Method pass = face.getMethod("pass", Object.class);
        for (int i = 0; i < 3000; i++) pass.invoke(null, member);
        for (Object receiver : new Object[] {member, "stranger", null}) v("invokespecial in an interface", () -> pass.invoke(null, receiver));
    }
    public static void main(String[] args) throws Exception {
        String object = "java.lang.Object";
        specialInInterface();
        try {
            MethodHandles.lookup().findStaticGetter(Integer.class, "serialVersionUID", long.class);
        } catch (IllegalAccessException e) {
            p("private field", e.getMessage().split(",")[0], e.getCause());
        }
        probe("a.Mate", object, "a.Owner", true);
        probe("a.Mate", object, "a.Owner", false);
        probe("a.Unlisted", object, "a.Owner", true);
        probe("a.Lost", object, "a.Missing", true);
        probe("b.Sub", "a.Owner", null, true);
        probe("b.Stranger", object, null, true);
        for (String middle : List.of("a.B", "b.B")) for (int flags : new int[] {0, ACC_PUBLIC, ACC_PRIVATE}) for (String last : List.of("a.C", "b.C")) {
            Definer d = new Definer();
            level(d, "a.A", object, 0);
            level(d, middle, "a.A", flags);
            Object o = level(d, last, middle, ACC_PUBLIC).getConstructor().newInstance();
            p("override " + middle + " flags " + flags + " " + last, o.getClass().getMethod("fromA").invoke(o), o.getClass().getMethod("fromB").invoke(o));
        }
    }

    interface Action { void run() throws Throwable; }
    static void v(String label, Action action) {
        try { action.run(); p(label, "ok"); } catch (Throwable e) { p(label, "threw " + names(e)); }
    }
    /** The exception's class, and its cause's where the cause is part of the contract. */
    static String names(Throwable e) {
        boolean wraps = e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError || e instanceof BootstrapMethodError
                || e instanceof ExecutionException || e instanceof UndeclaredThrowableException;
        return e.getClass().getName() + (wraps && e.getCause() != null ? " <- " + names(e.getCause()) : "");
    }
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }
    static byte[] gen(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(cd(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static MethodTypeDesc md(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
