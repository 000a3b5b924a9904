// stress: 20000
// StackWalker, and methods whose answer depends on who calls them.
import module java.base;
import static java.lang.invoke.MethodType.methodType;

public class Callers {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    public static Class<?> caller() { return WALKER.getCallerClass(); }
    public static List<String> frames() { return WALKER.walk(s -> s.limit(3).map(f -> f.getMethodName() + f.getDescriptor() + ":" + f.getLineNumber() + "@" + f.getByteCodeIndex()).toList()); }
    public static boolean sees(StackWalker w) { return w.walk(s -> s.anyMatch(f -> f.getClassName().equals("java.lang.reflect.Method"))); }
    static long count(int n) { return n > 0 ? count(n - 1) : WALKER.walk(s -> s.filter(f -> f.getMethodName().equals("count")).count()); }
    public static class Probe implements Callable<List<Object>> {
        public List<Object> call() throws Exception {
            try {
                Method forName = Class.class.getMethod("forName", String.class);
                MethodHandle handle = MethodHandles.lookup().unreflect(forName);
                Callable<MethodHandles.Lookup> reference = MethodHandles::lookup;
                String name = Probe.class.getName();
                return List.of(Class.forName(name) == Probe.class, forName.invoke(null, name) == Probe.class, handle.invoke(name) == Probe.class, caller() == Probe.class,
                        ((MethodHandles.Lookup) MethodHandles.class.getMethod("lookup").invoke(null)).lookupClass() == Probe.class, reference.call().lookupClass().getClassLoader() == Probe.class.getClassLoader());
            } catch (Throwable e) { return List.of(e.getClass()); }
        }
    }
    public static void main(String[] args) throws Throwable {
        p("direct", caller(), frames());
        p("reflective", Callers.class.getMethod("caller").invoke(null), Callers.class.getMethod("frames").invoke(null));
        p("by handle", MethodHandles.lookup().findStatic(Callers.class, "caller", methodType(Class.class)).invoke());
        p("by method reference", ((Supplier<?>) Callers::caller).get(), ((Supplier<?>) Callers::frames).get());
        Method sees = Callers.class.getMethod("sees", StackWalker.class);
        p("reflection frames", sees.invoke(null, WALKER), sees.invoke(null, StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES)));
        p("hidden frames", ((Supplier<Boolean>) () -> StackWalker.getInstance(Set.of(StackWalker.Option.SHOW_HIDDEN_FRAMES, StackWalker.Option.RETAIN_CLASS_REFERENCE))
                .walk(s -> s.anyMatch(f -> f.getDeclaringClass().isHidden()))).get());
        p("many batches", count(1500));
        p("walk within a walk", WALKER.<Object>walk(s -> s.map(f -> count(40)).toList()));
        try { WALKER.getCallerClass(); } catch (IllegalCallerException e) { p("main has no caller", e.getClass()); }
        t("stream escapes", () -> WALKER.walk(s -> s).count());
        t("class not retained", () -> StackWalker.getInstance().getCallerClass());
        t("method info dropped", () -> StackWalker.getInstance(StackWalker.Option.DROP_METHOD_INFO).walk(s -> s.findFirst()).get().getMethodName());
        t("own loader", new Probe()::call);
        t("other loader", ((Callable<?>) new Definer().define(bytesOf("Callers$Probe")).getConstructor().newInstance())::call);
        t("public lookup of a caller-sensitive method", () -> MethodHandles.publicLookup().findStatic(Class.class, "forName", methodType(Class.class, String.class)));
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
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
    static byte[] bytesOf(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) { return in.readAllBytes(); }
        catch (IOException e) { throw new UncheckedIOException(e); }
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
