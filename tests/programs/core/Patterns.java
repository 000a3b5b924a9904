// Records, sealed types, enums and pattern switches.
// stress: 400
import module java.base;

public class Patterns {
    sealed interface Shape permits Dot, Box, Pair, Unit {}
    record Dot() implements Shape {}
    record Box(int w, double h, String name) implements Shape { Box { if (w < 0) throw new IllegalArgumentException(); } }
    record Pair<A, B>(A left, B right) implements Shape {}
    enum Unit implements Shape { ONE, TWO { @Override int n() { return 2; } }; int n() { return 1; } }
    record Faulty(int x) { public int x() { throw new IllegalStateException(); } }
    static class Checked extends ArrayList<Integer> { final int n; Checked(int n) { if (n > 9) throw new ArithmeticException(); this.n = n; super(n); } }
    static String describe(Object o) {
        return switch (o) {
            case null -> "null";
            case Unit.ONE -> "one";
            case Unit u -> "unit " + u.n();
            case Box(int w, _, var name) when w > 9 -> "wide " + name;
            case Pair(Pair(var a, _), Dot _) -> "nested " + a;
            case Pair(String a, Integer b) -> a.repeat(b);
            case Shape s -> s.toString();
            case int[] a when a.length > 0 -> "ints";
            case CharSequence _, Number _ -> "scalar";
            default -> "other";
        };
    }
    public static void main(String[] args) {
        for (Object o : new Object[] {null, Unit.ONE, Unit.TWO, new Box(10, 1, "b"), new Box(1, -0.0, null), new Pair<>(new Pair<>(null, 1), new Dot()),
                new Pair<>("ab", 2), new Pair<>("ab", null), new Dot(), new int[1], new int[0], 1.5, "s"}) p("describe", describe(o));
        p("equals", new Box(1, Double.NaN, "a").equals(new Box(1, Double.NaN, "a")), new Box(1, 0.0, "").equals(new Box(1, -0.0, "")), new Dot().equals(null));
        p("hash", new Box(1, 2, "a").hashCode(), new Dot().hashCode());
        t("compact constructor", () -> new Box(-1, 0, ""));
        t("accessor throws", () -> (Object) new Faulty(1) instanceof Faulty(int x) ? x : 0);
        t("prologue", () -> new Checked(3).n);
        t("prologue throws", () -> new Checked(10));
        p("components", Box.class.isRecord(), Box.class.getRecordComponents(), Pair.class.getRecordComponents()[0].getGenericType(), Shape.class.getRecordComponents());
        p("sealed", Shape.class.isSealed(), Shape.class.getPermittedSubclasses(), Unit.class.isSealed(), Dot.class.getPermittedSubclasses());
        p("enum", Unit.TWO.getClass().isEnum(), Unit.TWO.getDeclaringClass(), EnumSet.complementOf(EnumSet.of(Unit.ONE)), Unit.class.getEnumConstants());
        t("valueOf", () -> Unit.valueOf("THREE"));
        v("record fields stay final", () -> { Field f = Box.class.getDeclaredField("w"); f.setAccessible(true); f.set(new Box(1, 1, ""), 2); });
        t("no new enum constants", () -> { var c = Unit.class.getDeclaredConstructors()[0]; c.setAccessible(true); return c.newInstance("X", 2); });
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
