import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

/** What HotSpot does too. */
public class Standard {
    static final MethodHandle SMALL;
    static {
        try {
            SMALL = MethodHandles.lookup().findStatic(Bodies.class, "small", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static long throughHandle(int laps, int swapAt, int version) throws Throwable {
        long sum = 0;
        for (int i = 0; i < laps; i++) {
            if (i == swapAt) Swap.to(version, Bodies.class);
            sum += (int) SMALL.invokeExact(0);
        }
        return sum;
    }

    static String annotations(Method m) {
        return m.getAnnotation(Tag.class).value() + " " + m.getAnnotation(Tag.class).big() + " " + List.of(m.getAnnotation(Tag.class).kinds())
            + " " + ((Tag) m.getParameterAnnotations()[0][0]).value();
    }

    public static void main(String[] args) throws Throwable {
        // A reflection object parses its annotations only when it is asked, perhaps several versions later.
        Method first = Bodies.class.getDeclaredMethod("tagged", int.class);
        Field field = Bodies.class.getDeclaredField("field");
        System.out.println(Bodies.lines(() -> Swap.to(2, Bodies.class)).split(" and ")[0] + ", " + Bodies.lines(null));
        Method second = Bodies.class.getDeclaredMethod("tagged", int.class);
        System.out.println(Bodies.class.getAnnotation(Tag.class).type() + " " + second.getAnnotatedReturnType());
        Swap.to(1, Bodies.class);
        System.out.println(annotations(first) + "; " + annotations(second) + "; " + field.getAnnotation(Tag.class).value());

        int laps = Integer.getInteger("laps", 400_000);
        for (int version : new int[] {2, 1, 2}) System.out.println(throughHandle(laps, laps - 1000, version));

        Swap.to(2, Class.forName("Unlinked", false, Standard.class.getClassLoader()));
        System.out.println(Unlinked.text());

        var rivals = new ArrayList<Thread>();
        for (int version : new int[] {1, 2, 1, 2}) {
            rivals.add(Thread.ofPlatform().start(() -> { for (int i = 0; i < 10; i++) Swap.to(version, Left.class, Right.class); }));
        }
        for (Thread rival : rivals) rival.join();
        System.out.println("rivals agree: " + (Left.version() == Right.version()));

        System.out.println(Swap.outcome(() -> { Swap.to(2, Shape.class); return "accepted"; }));
    }
}
