// stress: 2000
import java.util.Arrays;

/** Small callees whose rare paths are first taken once their callers are hot. */
public class InlinedFallbacks {
    static class Box {
        int count;

        Object pass(Object value) { return value; }

        int countThenDivide(int by) { return ++count / by; }

        static int half(int[] values, int at) { return values[at] / 2; }
    }

    static class Collecting extends Box {
        @Override Object pass(Object value) {
            System.gc();
            return "replaced";
        }
    }

    static class NeverLoaded {}

    /** The argument, its copy and the inlined result may all share a register. */
    static String passAlong(Box box, int n) {
        Object original = new int[] {n}, copy = original;
        Object result = box.pass(original);
        return ((int[]) copy)[0] + " " + (result == copy);
    }

    static boolean castNull(Object value) { return (NeverLoaded) value == null && !(value instanceof NeverLoaded); }

    static String attempt(Box box, int[] values, int at, int by) {
        try {
            return "" + (Box.half(values, at) + box.countThenDivide(by));
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName() + " in " + e.getStackTrace()[0].getMethodName() + " after " + box.count;
        }
    }

    static String supers(Class<?>... classes) {
        Object[] found = new Object[classes.length];
        for (int i = 0; i < classes.length; i++) found[i] = classes[i].getSuperclass();
        return Arrays.toString(found);
    }

    public static void main(String[] args) {
        Box box = new Box();
        int[] values = {8};
        for (int i = 0; i < 20_000; i++) {
            passAlong(box, i);
            attempt(box, values, 0, 1);
            castNull(null);
            supers(Collecting.class);
        }
        System.out.println(passAlong(box, 1) + ", " + passAlong(new Collecting(), 2));
        System.out.println(attempt(box, values, 1, 1));
        System.out.println(attempt(box, null, 0, 1));
        System.out.println(attempt(box, values, 0, 0));
        System.out.println(castNull(null) + " " + castNull(new NeverLoaded()));
        System.out.println(supers(Collecting.class, Box.class, Object.class, Runnable.class, int.class, int[].class));
    }
}
