import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.Objects;

/** The agent of these tests. A class has its versions in the folders v1 and v2 of the class path. */
public class Swap {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] bytes(int version, Class<?> c) throws Exception {
        try (var in = Swap.class.getResourceAsStream("v" + version + "/" + c.getName() + ".class")) { return in.readAllBytes(); }
    }

    static void to(int version, Class<?>... classes) {
        try {
            var definitions = new ClassDefinition[classes.length];
            for (int i = 0; i < classes.length; i++) definitions[i] = new ClassDefinition(classes[i], bytes(version, classes[i]));
            instrumentation.redefineClasses(definitions);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    interface Use { Object run() throws Throwable; }

    /** The result of a use, or the simple name of what it throws. */
    static String outcome(Use use) {
        try {
            return String.valueOf(use.run());
        } catch (java.lang.reflect.InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName();
        } catch (Throwable e) {
            return e.getClass().getSimpleName();
        }
    }

    static void expect(String what, String want, Use... uses) {
        String got = String.join(" ", Arrays.stream(uses).map(Swap::outcome).toList());
        if (!Objects.equals(got, want)) throw new AssertionError(what + ":\n got " + got + "\nwant " + want);
    }
}
