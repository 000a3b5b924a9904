// Inlining must not show: traces, callers, handlers and call-site targets stay exact.
// stress: 500
import module java.base;

public class InlinedFrames {
    static final int N = 150_000;
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle CALL = SITE.dynamicInvoker(), GUARDED = POINT.guardWithTest(MethodHandles.constant(int.class, 3), MethodHandles.constant(int.class, 3000));
    static int finallies;
    static class Leaf {
        final int value;
        Leaf(int i) {
            if (i % 50_000 == 49_999) throw new IllegalStateException();
            if (i == N - 3) p("walked", WALKER.getCallerClass(), WALKER.<Object>walk(s -> s.map(f -> f.getMethodName() + ":" + f.getLineNumber()).toList()));
            value = 1000 / (i - (N - 2));
        }
    }
    static synchronized int middle(int i) { try { return new Leaf(i).value; } finally { finallies++; } }
    static int outer(int i) {
        if ((i & 1) == 0) return middle(i);
        return -middle(i);
    }
    static int twice(int i) throws Throwable {
        int before = (int) CALL.invokeExact() + (int) GUARDED.invokeExact();
        if (i == N / 2) SITE.setTarget(MethodHandles.constant(int.class, 100));
        if (i == N - 5) SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        return before * 7 + (int) CALL.invokeExact() + (int) GUARDED.invokeExact();
    }
    public static void main(String[] args) throws Throwable {
        IntUnaryOperator f = x -> outer(x);
        long sum = 0;
        for (int i = 0; i < N; i++) try { sum += f.applyAsInt(i); } catch (RuntimeException e) { p("at " + i, e.getClass(), e instanceof ArithmeticException ? "" : e.getStackTrace(), Thread.holdsLock(InlinedFrames.class)); }
        p("totals", sum, finallies);
        for (int i = 0; i < N; i++) sum += twice(i);
        p("targets changed mid-method", sum);
        for (int target = 0; target < 30; target++) { SITE.setTarget(MethodHandles.constant(int.class, target)); for (int i = 0; i < 4000; i++) sum += twice(0); }
        p("30 more targets", sum);
    }

    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
