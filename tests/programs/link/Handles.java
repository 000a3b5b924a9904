// stress: 20000
// Method handles: every kind of direct handle and every family of combinators.
import module java.base;
import static java.lang.invoke.MethodType.methodType;
import static java.lang.invoke.MethodHandles.*;

public class Handles extends ArrayList<String> {
    static final Lookup L = lookup();
    static long total; int field;
    public String toString() { return "own"; }
    static String cat(String a, String b) { return a + b; }
    static String mix(int a, long b, double c) { return a + "/" + b + "/" + c; }
    static int step(int v, int i) { return v * 2 + i; }
    static boolean small(int v) { return v < 100; }
    static String caught(ArithmeticException e, int a) { return "caught " + a; }
    static String last(Throwable e, String result) { p("  cleanup", e == null); return result + "!"; }
    static MethodHandle own(String name) throws Exception { return L.unreflect(Arrays.stream(Handles.class.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().get()); }
    public static void main(String[] args) throws Throwable {
        MethodHandle cat = own("cat"), mix = own("mix"), step = own("step"), upper = L.findVirtual(String.class, "toUpperCase", methodType(String.class));
        MethodHandle div = L.findStatic(Math.class, "floorDiv", methodType(int.class, int.class, int.class)), text = L.findStatic(String.class, "valueOf", methodType(String.class, int.class));
        Handles self = (Handles) L.findConstructor(Handles.class, methodType(void.class)).invokeExact();
        t("virtual", () -> L.findVirtual(Object.class, "toString", methodType(String.class)).invoke(self));
        t("special", () -> L.findSpecial(ArrayList.class, "toString", methodType(String.class), Handles.class).invoke(self));
        t("interface", () -> L.findVirtual(List.class, "size", methodType(int.class)).invoke(self));
        t("fields", () -> { L.findSetter(Handles.class, "field", int.class).invoke(self, 4); L.findStaticSetter(Handles.class, "total", long.class).invoke(5); return L.findGetter(Handles.class, "field", int.class).invoke(self) + " " + total; });
        t("exact", () -> (String) mix.invokeExact(1, 2L, 3.0));
        t("inexact", () -> (String) mix.invokeExact(1, 2, 3.0));
        t("converted", () -> mix.invoke((byte) 1, Integer.valueOf(2), 'a'));
        t("bad cast", () -> cat.invoke((Object) 1, "b"));
        t("null receiver", () -> upper.invoke(null));
        t("explicit cast", () -> explicitCastArguments(mix, methodType(String.class, double.class, boolean.class, Object.class)).invoke(1e30, true, null));
        t("bind, insert, drop", () -> dropArguments(insertArguments(cat, 1, "z").bindTo("y"), 0, long.class).invoke(1L));
        t("permute", () -> permuteArguments(mix, methodType(String.class, double.class, long.class, int.class), 2, 1, 0).invoke(1, 2, 3));
        t("filter", () -> filterReturnValue(filterArguments(cat, 1, text), upper).invoke("a", 5));
        t("fold", () -> foldArguments(cat, upper).invoke("q"));
        t("collect", () -> collectArguments(cat, 1, mix).invoke("c", 1, 2, 3));
        t("spread", () -> mix.asSpreader(int[].class, 2).invoke(1, new int[] {2, 3}));
        t("spread too few", () -> cat.asSpreader(String[].class, 2).invoke(new String[1]));
        t("collector", () -> identity(long[].class).asCollector(long[].class, 3).invoke(1, 2, 3));
        t("varargs, 300 wide", () -> ((List<?>) L.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invokeWithArguments(new Object[300])).size());
        for (int x : new int[] {0, 1, 200}) {
            t("guard " + x, () -> guardWithTest(own("small"), text, dropArguments(constant(String.class, "big"), 0, int.class)).invoke(x));
            MethodHandle risky = filterReturnValue(insertArguments(div, 0, 600), text);
            t("catch " + x, () -> catchException(risky, ArithmeticException.class, own("caught")).invoke(x));
            t("finally " + x, () -> tryFinally(risky, own("last")).invoke(x));
            t("table " + x, () -> tableSwitch(text, risky, empty(text.type())).invoke(x));
        }
        t("counted loop", () -> countedLoop(constant(int.class, 10), constant(int.class, 1), step).invoke());
        t("while loop", () -> whileLoop(zero(int.class), own("small"), insertArguments(step, 1, 1)).invoke());
        t("do-while loop", () -> doWhileLoop(constant(int.class, 500), insertArguments(step, 1, 1), own("small")).invoke());
        t("iterated loop", () -> iteratedLoop(null, constant(String.class, ">"), cat).invoke(List.of("a", "b")));
        t("throw", () -> throwException(int.class, IOException.class).invoke(new EOFException()));
        t("invokers", () -> exactInvoker(cat.type()).invoke(cat, "a", "b") + " " + invoker(MethodType.genericMethodType(3)).invoke(mix, 1, 2, 3) + " " + spreadInvoker(cat.type(), 1).invoke(cat, "c", new Object[] {"d"}));
        t("arrays", () -> { Object a = arrayConstructor(short[].class).invoke(2); arrayElementSetter(short[].class).invoke(a, 1, (short) -3); return arrayElementGetter(short[].class).invoke(a, 1) + " " + arrayLength(short[].class).invoke(a); });
        t("reveal", () -> L.revealDirect(mix));
        t("missing", () -> L.findStatic(Handles.class, "cat", methodType(void.class)));
        t("missing field", () -> L.findGetter(Handles.class, "field", long.class));
        t("wrong kind", () -> L.findVirtual(Handles.class, "cat", cat.type()));
        t("no access", () -> publicLookup().findStatic(Handles.class, "cat", cat.type()));
        t("reflective invokeExact", () -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(cat, (Object) new Object[0]));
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
