// LambdaMetafactory, StringConcatFactory and string constants.
// stress: 400
import module java.base;

public class Lambdas {
    interface Marker {}
    interface Loose { Object get(); }
    interface Tight { String get(); }
    interface Bridged extends Loose, Tight {}
    int state = 1;
    static String varargs(int... xs) { return "varargs" + xs.length; }
    static long widen(long x) { return x << 32; }
    public static void main(String[] args) throws Exception {
        byte b = -1; short s = -2; char c = '\u20ac'; long l = Long.MIN_VALUE; float f = 1e10f; double d = -0.0; boolean z = true; Object none = null;
        t("captures and concat", () -> "" + b + s + c + l + f + d + z + none + '\u0001' + "\u0002");
        t("null toString", () -> "x" + new Object() { public String toString() { return null; } });
        t("arithmetic first", () -> b + s + "" + b + s + (char) (c + 1) + (c + 1));
        t("constructors", () -> ((Function<String, StringBuilder>) StringBuilder::new).apply("ab").reverse() + "" + ((IntFunction<int[][]>) int[][]::new).apply(3).length);
        t("unbox and widen", () -> ((Function<Integer, Object>) Lambdas::widen).apply(3));
        t("unbox null", () -> ((Function<Integer, Object>) Lambdas::widen).apply(null));
        t("varargs", () -> ((BiFunction<Integer, Integer, String>) Lambdas::varargs).apply(1, 2));
        t("bound to null", () -> (Supplier<String>) none::toString);
        t("raw call", () -> ((Function) (Function<String, Integer>) String::length).apply(1));
        t("array clone", () -> ((UnaryOperator<int[]>) int[]::clone).apply(new int[] {4}));
        Bridged bridged = () -> "both";
        p("bridges", ((Loose) bridged).get(), ((Tight) bridged).get());
        Runnable marked = (Runnable & Marker) () -> {};
        p("class", marked instanceof Marker, marked.getClass().isHidden(), marked.getClass().isSynthetic(), marked.getClass().getNestHost());
        new Lambdas() {{ IntSupplier next = () -> ++state; next.getAsInt(); p("this", next.getAsInt(), state); }};
        Function<Integer, Function<Long, Function<Double, String>>> curried = x -> y -> w -> x + "/" + y + "/" + w;
        p("curried", curried.apply(1).apply(2L).apply(3.0));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject((LongUnaryOperator & Serializable) x -> x + l + b); }
        t("serialized", () -> ((LongUnaryOperator) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).applyAsLong(0));
        String built = "he" + (z ? "llo" : ""), fresh = "fresh" + l;
        p("interning", built == "hello", built.intern() == "hello", fresh.intern() == fresh, "true" == Boolean.toString(z));
        p("modified UTF-8", "\0\u007f\u0080\u07ff\u0800\uffff\ud83d\ude00\ud800".chars().toArray());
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
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
