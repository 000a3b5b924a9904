import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/** Each change that -XX:+EnableExtendedHCR allows, there and back. This class knows only the first version. */
public class Extended {
    static final String NO_METHOD = "NoSuchMethodError", NO_FIELD = "NoSuchFieldError";
    static final int LAPS = Integer.getInteger("laps", 200_000);
    static final Shape SHAPE = new Shape(1), CIRCLE = new Circle(2), RING = new Ring(3), SQUARE = new Square(4), FROM_C = new Ring(42);
    static final VarHandle ID, OLD, OLD_STATIC, RADIUS;
    static final MethodHandle REMOVED, GET_OLD, NAME, STEP, UNSEALED;
    static {
        try {
            var lookup = MethodHandles.lookup();
            ID = lookup.findVarHandle(Shape.class, "id", int.class);
            OLD = lookup.findVarHandle(Circle.class, "old", String.class);
            OLD_STATIC = lookup.findStaticVarHandle(Shape.class, "oldStatic", Object.class);
            RADIUS = lookup.findVarHandle(Circle.class, "radius", long.class);
            REMOVED = lookup.findVirtual(Shape.class, "removed", MethodType.methodType(String.class));
            GET_OLD = lookup.findGetter(Shape.class, "old", String.class);
            NAME = lookup.findVirtual(Drawn.class, "name", MethodType.methodType(String.class));
            UNSEALED = lookup.findVirtual(Shape.class, "unsealed", MethodType.methodType(String.class));
            STEP = lookup.findVirtual(Shape.class, "step", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static native void remember(Class<?> c);
    static native Object byId(int which, Class<?> c, Object o);
    static native void startCaller(Shape shape, long upcall);
    static native int lastFromC();
    static native boolean stopCaller();

    static void swap(int version) { Swap.to(version, Circle.class, Shape.class, Drawn.class, Square.class); }

    /** Compiled code allocates, dispatches and reads fields while all three change. */
    static long loop(Shape[] shapes, int version) throws Throwable {
        long sum = 0;
        for (int i = 0; i < LAPS; i++) {
            Shape made = new Square(i);
            if (i == LAPS - 100) swap(version);
            sum += (int) STEP.invokeExact(made) + shapes[i & 3].version() + made.id - i;
            shapes[3] = made;
        }
        return sum;
    }

    static List<FutureTask<String>> park(Semaphore resume, List<Function<Runnable, String>> frames) throws Exception {
        var entered = new Semaphore(0);
        var tasks = new ArrayList<FutureTask<String>>();
        for (var frame : frames) {
            for (Thread.Builder builder : List.of(Thread.ofVirtual(), Thread.ofPlatform().daemon())) {
                tasks.add(new FutureTask<>(() -> Swap.outcome(() -> frame.apply(() -> { entered.release(); resume.acquireUninterruptibly(); }))));
                Thread thread = builder.start(tasks.getLast());
                entered.acquire();
                while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
            }
        }
        return tasks;
    }

    static Swap.Use[] usesOfOldMembers(Method method, Field field) {
        Supplier<String> reference = SHAPE::removed;
        return new Swap.Use[] {
            () -> RING.removed(), () -> Shape.removedStatic(), () -> ((Drawn) RING).legacy(), reference::get, () -> method.invoke(RING),
            () -> REMOVED.invoke(RING), () -> byId(0, Shape.class, RING), () -> byId(1, Shape.class, null),
            () -> RING.old, () -> Shape.oldStatic, () -> field.get(RING), () -> GET_OLD.invoke(RING), () -> (String) OLD.getVolatile((Circle) RING),
            () -> OLD_STATIC.get(), () -> byId(2, Shape.class, RING), () -> byId(3, Shape.class, null),
        };
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("subject");
        remember(Shape.class);
        startCaller(FROM_C, Linker.nativeLinker().upcallStub(STEP.bindTo(FROM_C), FunctionDescriptor.of(ValueLayout.JAVA_INT), Arena.global()).address());
        var live = new ArrayList<Shape>();
        for (int i = 0; i < 1000; i++) live.add(i % 3 == 0 ? new Shape(i) : i % 3 == 1 ? new Ring(i) : new Square(i));
        var weak = new WeakReference<>(RING);
        int hash = RING.hashCode();
        Shape.count = 1L << 40;
        Swap.Use[] old = usesOfOldMembers(Shape.class.getDeclaredMethod("removed"), Shape.class.getDeclaredField("old"));
        String methods = "removed removed static legacy removed removed removed removed removed static ";
        Swap.expect("old members", methods + "old old static old old old old static old old static", old);

        for (int round = 0; round < 2; round++) {
            Supplier<String> lambda = CIRCLE.keep();
            Swap.expect("a lambda", "kept 2", lambda::get);
            var resume = new Semaphore(0);
            var parked = park(resume, List.of(RING::oldField, RING::oldMethod, RING::across));
            long sum;
            synchronized (RING) { sum = loop(new Shape[] {new Shape(0), new Circle(0), new Ring(0), new Square(0)}, 2); }
            Swap.expect("the loop", "" + (2L * LAPS + 200), () -> sum);
            resume.release(parked.size());
            Swap.expect("old frames", String.join(" ", NO_FIELD, NO_FIELD, NO_METHOD, NO_METHOD, "3 2 two closed", "3 2 two closed"),
                parked.stream().<Swap.Use>map(task -> task::get).toArray(Swap.Use[]::new));
            while (lastFromC() != 2) Thread.sleep(1);

            Swap.expect("removed members", (NO_METHOD + " ").repeat(8) + (NO_FIELD + " ").repeat(7) + NO_FIELD, old);
            Swap.expect("a kept lambda", NO_METHOD, lambda::get);
            Swap.expect("added members", "added,shape's own,unsealed,0,null,false,null,0.0 circle's added,circle's own,circle's unsealed,0,null,false,null,0.0",
                SHAPE::describe, RING::describe);
            Swap.expect("overrides", "shape ring over shape square 0 square 0 4 shaded outline roundd outline",
                CIRCLE::name, RING::name, SQUARE::name, () -> NAME.invoke(SQUARE), ((Object) SQUARE)::hashCode, SHAPE::outline, RING::outline);
            Swap.expect("modifiers", "true IncompatibleClassChangeError IllegalAccessError circle's unsealed",
                () -> SHAPE.locks(), () -> SHAPE.flipped(), () -> SHAPE.closed(), () -> UNSEALED.invoke(RING));
            Swap.expect("reflection and JNI", "constant circle's added circle's added NoSuchFieldException",
                () -> Shape.class.getDeclaredField("CONSTANT").get(null), () -> Shape.class.getDeclaredMethod("added").invoke(RING),
                () -> byId(4, Shape.class, RING), () -> Shape.class.getDeclaredField("old"));
            Swap.expect("a later subclass", "late own", () -> new Late(5).describe().split(",")[0]);

            for (Shape shape : live) shape.fill(new StringBuilder("extra").append(shape.id));
            System.gc();
            for (int i = 0; i < live.size(); i++) {
                Shape shape = live.get(i);
                boolean kept = (int) ID.get(shape) == i && shape.small == 7
                    && (!(shape instanceof Circle circle) || (long) RADIUS.get(circle) == 5 && circle.centre.equals("centre"));
                if (!kept || !shape.describe().endsWith(",-1,extra" + i + ",true,new static,0.0")) throw new AssertionError(i + ": " + shape.describe());
            }
            Swap.expect("what is kept", "true true 1099511627776 label", () -> RING.hashCode() == hash, () -> weak.get() == RING, () -> Shape.count, () -> Shape.label);

            long back = loop(new Shape[] {new Shape(0), new Circle(0), new Ring(0), new Square(0)}, 1);
            Swap.expect("the loop back", "" + (4L * LAPS - 200), () -> back);
            while (lastFromC() != 1) Thread.sleep(1);
            Swap.expect("members that are back", methods + "null ".repeat(7) + "null", old);
            Swap.expect("overrides that are back", "ring over circle shape shape's own sealed false instance open",
                RING::name, SQUARE::name, RING::describe, () -> SHAPE.locks(), () -> SHAPE.flipped(), () -> SHAPE.closed());
        }
        Swap.expect("the thread from C", "true", Extended::stopCaller);

        Sealing overriding = new Overriding();
        Swap.expect("refusals", "VerifyError UnsupportedOperationException 1 overridden",
            () -> { Swap.to(2, Shape.class, Sealing.class); return "accepted"; }, () -> { Swap.to(2, Shape.class, Reparented.class); return "accepted"; },
            SHAPE::version, overriding::method);
        System.out.println("all is as expected");
    }
}
