// flags: --add-opens=java.base/java.lang=ALL-UNNAMED
// A LiveStackFrame shows the variables, operands and monitors that its method is yet to use.
import java.lang.reflect.Method;
import java.util.Arrays;

public class LiveFrames {
    static Object call(Object receiver, String name) throws Exception {
        Method m = Class.forName("java.lang.LiveStackFrame").getDeclaredMethod(name);
        m.setAccessible(true);
        return m.invoke(receiver);
    }

    static String show() throws Exception {
        System.gc();
        StackWalker walker = (StackWalker) call(null, "getStackWalker");
        Object frame = walker.walk(s -> s.filter(f -> f.getMethodName().equals("subject")).findFirst()).get();
        Object[] locals = (Object[]) call(frame, "getLocals"), stack = (Object[]) call(frame, "getStack");
        System.out.println(locals.length + " locals: " + locals[0] + " " + locals[2] + " " + locals[3]);
        System.out.println(stack.length + " operands: " + stack[0] + " " + stack[2] + " " + stack[3]);
        System.out.println("monitors: " + Arrays.toString((Object[]) call(frame, "getMonitors")));
        return "shown";
    }

    static void use(Object a, long b, Object c, Object d) { System.out.println(a + " " + b + " " + c + " " + d); }

    static String subject(String outer, long wide) throws Exception {
        String inner = outer.toUpperCase();
        synchronized (outer) {
            synchronized (inner) { use(inner, wide + 1, null, show()); }
        }
        return outer + wide + inner;
    }

    public static void main(String[] args) throws Exception {
        System.out.println(subject("lock", 1L << 40));
    }
}
