// What java.lang.reflect.Array and a method lookup throw for each wrong argument.
// stress: 2000
import java.lang.invoke.*;
import java.lang.reflect.Array;

public class ReflectedArrays {
    interface Attempt { void run() throws Exception; }

    static void attempt(String label, Attempt attempt) {
        try {
            attempt.run();
            System.out.println(label + ": succeeds");
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }

    public static void main(String[] args) {
        attempt("int from objects", () -> Array.getInt(new Object[1], 0));
        attempt("int into objects, out of bounds", () -> Array.setInt(new Object[1], 3, 1));
        attempt("null into ints", () -> Array.set(new int[1], 0, null));
        attempt("null into objects", () -> Array.set(new Object[1], 0, null));
        attempt("string into ints", () -> Array.set(new int[1], 0, "s"));
        attempt("no dimensions", () -> Array.newInstance(int.class, new int[0]));
        attempt("negative and void", () -> Array.newInstance(void.class, -1));
        attempt("negative under empty", () -> Array.newInstance(int.class, 0, -1));
        attempt("a linker's name elsewhere",
            () -> MethodHandles.lookup().findStatic(MethodType.class, "linkToStatic", MethodType.methodType(void.class)));
    }
}
