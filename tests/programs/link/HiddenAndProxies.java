// stress: 20000
// Hidden classes, Lookup.defineClass and dynamic proxies.
import module java.base;
import java.lang.reflect.Proxy;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;
import static java.lang.invoke.MethodType.methodType;
import static java.lang.invoke.MethodHandles.*;

public class HiddenAndProxies {
    static final Lookup L = lookup();
    private static String secret() { return "secret"; }
    public interface Service { long add(int a, long b); void fail(Throwable e) throws IOException; default String hello() { return "hello" + add(1, 2); } }
    static byte[] supplier(Consumer<CodeBuilder> body) {
        return gen("Ghost", c -> c.withInterfaceSymbols(cd("java.util.function.Supplier")).withField("f", CD_int, ACC_FINAL)
                .withMethodBody("<init>", MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(CD_Object, "<init>", MTD_void).return_())
                .withMethodBody("get", md("()Ljava/lang/Object;"), ACC_PUBLIC, b -> { body.accept(b); b.areturn(); }));
    }
    static Object get(Class<?> c) throws Exception { return ((Supplier<?>) c.getConstructor().newInstance()).get(); }
    public static void main(String[] args) throws Throwable {
        byte[] nosy = supplier(b -> b.invokestatic(cd("HiddenAndProxies"), "secret", md("()Ljava/lang/String;")));
        Class<?> mate = L.defineHiddenClass(nosy, true, Lookup.ClassOption.NESTMATE).lookupClass(), loner = L.defineHiddenClass(nosy, true).lookupClass();
        p("hidden", mate.isHidden(), mate.getName().startsWith("Ghost/"), mate.getCanonicalName(), mate.describeConstable(), mate.getNestHost(), loner.getNestHost() == loner, mate.getName().equals(loner.getName()));
        t("nestmate", () -> get(mate));
        t("not a nestmate", () -> get(loner));
        t("by full name", () -> Class.forName(mate.getName()));
        t("by plain name", () -> Class.forName("Ghost"));
        t("refers to itself", () -> { Class<?> c = L.defineHiddenClass(supplier(b -> b.ldc(cd("Ghost"))), false).lookupClass(); return get(c) == c; });
        t("class data", () -> get(L.defineHiddenClassWithClassData(supplier(b -> b.ldc(DynamicConstantDesc.ofNamed(BSM_CLASS_DATA, "_", CD_List))), List.of(1, 2), true).lookupClass()));
        v("final stays final", () -> { Field f = mate.getDeclaredField("f"); f.setAccessible(true); f.set(mate.getConstructor().newInstance(), 1); });
        t("other package", () -> L.defineHiddenClass(gen("q.Ghost", c -> {}), true));
        t("defineClass", () -> L.defineClass(nosy) == Class.forName("Ghost"));
        t("defineClass again", () -> L.defineClass(nosy));
        Service s = (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), new Class<?>[] {Service.class, Comparable.class, IntSupplier.class}, (proxy, m, a) -> switch (m.getName()) {
            case "add" -> (int) a[0] + (long) a[1];
            case "fail" -> throw (Throwable) a[0];
            case "hello" -> InvocationHandler.invokeDefault(proxy, m, a) + "!";
            case "toString" -> m.getDeclaringClass().getName();
            case "compareTo" -> "wrong type";
            default -> null;
        });
        p("proxy", s.add(1, 1L << 40), s.hello(), s, Proxy.isProxyClass(s.getClass()), s.getClass().getModule().isNamed(), s.getClass().getInterfaces());
        for (Throwable e : List.of(new EOFException(), new TimeoutException(), new AssertionError())) v("handler throws", () -> s.fail(e));
        t("null for int", ((IntSupplier) s)::getAsInt);
        t("wrong result", () -> ((Comparable<Object>) s).compareTo(1));
        t("handle as interface", () -> MethodHandleProxies.asInterfaceInstance(Callable.class, L.findStatic(L.lookupClass(), "secret", methodType(String.class))).call());
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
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
    static byte[] gen(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(cd(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static MethodTypeDesc md(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
