// Core reflection: the class-file attributes that the VM must hand to the library.
// stress: 1000
// javac: -parameters
import module java.base;

public class Reflect {
    @Retention(RetentionPolicy.RUNTIME) @Inherited @interface Info { long n() default 7; String[] tags() default {"a"}; Class<?> type() default int[].class; Thread.State state() default Thread.State.NEW; }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Tags.class) @interface Tag { double value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Tags { Tag[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { char value(); }
    @Info(n = 1L << 40) @Tag(1) @Tag(-0.0) protected abstract static class Base<T extends Comparable<T> & Serializable> implements @Use('i') Cloneable {
        @Tag(2) protected transient volatile Map<@Use('k') String, ? super T[]> map;
        @Tag(3) abstract <X extends Exception> @Use('r') T work(@Tag(4) final int count, String... rest) throws X, IOException;
    }
    abstract static class Sub extends Base<String> {}
    class Inner { Inner(@Tag(5) int x) {} }
    static final Object FIXED = new Object() {};
    private final long hidden = Long.parseLong("3");
    private static double add(long a, double b) { if (a < 0) throw new ArithmeticException(); return a + b; }
    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c : List.of(int.class, void.class, int[][].class, Base.class, Base[].class, Inner.class, Local.class, FIXED.getClass(), Info.class, Map.Entry.class)) {
            p(c.getName(), c.getSimpleName(), c.getCanonicalName(), c.getModifiers(), c.getSuperclass(), c.getDeclaringClass(), c.getEnclosingClass(), c.getEnclosingMethod());
            p("  more", c.toGenericString(), c.descriptorString(), c.isMemberClass(), c.isAnonymousClass(), c.getComponentType(), c.getModule().getName(), c.accessFlags());
        }
        Info info = Sub.class.getAnnotation(Info.class);
        p("inherited annotation", info.n(), info.tags(), info.type(), info.state(), Sub.class.getDeclaredAnnotations(), Base.class.getAnnotationsByType(Tag.class));
        Field map = Base.class.getDeclaredField("map");
        Method work = Base.class.getDeclaredMethod("work", int.class, String[].class), add = Reflect.class.getDeclaredMethod("add", long.class, double.class);
        p("field", map.toGenericString(), map.getAnnotations(), map.getAnnotatedType());
        p("method", work.toGenericString(), work.getExceptionTypes(), work.getParameters(), work.getParameterAnnotations(), work.getAnnotatedReturnType(), work.getAnnotations());
        p("supertypes", Sub.class.getGenericSuperclass(), Base.class.getAnnotatedInterfaces(), Info.class.getMethod("n").getDefaultValue());
        p("inner constructor", Inner.class.getDeclaredConstructors()[0].getParameters(), Inner.class.getDeclaredConstructors()[0].getParameterAnnotations());
        p("members", Arrays.stream(Reflect.class.getDeclaredClasses()).map(Class::getSimpleName).sorted().toList());
        t("widening", () -> add.invoke(null, 'a', 1f));
        t("narrowing", () -> add.invoke(null, 1.0, 1.0));
        t("null primitive", () -> add.invoke(null, null, 1.0));
        t("arity", () -> add.invoke(null, 1));
        t("target throws", () -> add.invoke(null, -1, 1));
        t("wrong receiver", () -> work.invoke("s", 1, null));
        t("null receiver", () -> work.invoke(null, 1, null));
        t("abstract", () -> Sub.class.getDeclaredConstructor().newInstance());
        t("final field", () -> { Reflect r = new Reflect(); Field f = Reflect.class.getDeclaredField("hidden"); f.setAccessible(true); f.setInt(r, 9); return f.get(r); });
        v("static final field", () -> { Field f = Reflect.class.getDeclaredField("FIXED"); f.setAccessible(true); f.set(null, null); });
        for (String name : List.of("int", "[I", "[V", "java/lang/String", "[Ljava.lang.String", "[[Ljava.lang.String;", "Ljava.lang.String;", "")) t("forName " + name, () -> Class.forName(name));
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
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
