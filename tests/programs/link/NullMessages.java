// stress: 20000
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;

/** The messages of JEP 358, with and without the names of local variables. */
public class NullMessages {
    public static class Cases {
        static Cases shared;
        static int[][][][][][][] deep = new int[1][1][1][1][1][1][];
        Cases next;
        long wide;
        int index;
        Object[] items = new Object[300];

        static Cases none(String s, Object[] o, StringBuilder b, List<?> l, long[][] n) { return null; }
        static Object[] nothing() { return new Object[1]; }
        int zero() { return 0; }

        public void run(int which, long pad, Cases given, double[] doubles, MethodHandle handle) throws Throwable {
            Cases local = null, ring = new Cases();
            switch (which) {
                case 0 -> given.wide = 1;
                case 1 -> local.index++;
                case 2 -> next.zero();
                case 3 -> shared.wide += 2;
                case 4 -> doubles[0] = doubles.length;
                case 5 -> doubles[1] = 1;
                case 6 -> none("", null, null, null, null).zero();
                case 7 -> items[200].hashCode();
                case 8 -> items[index].toString();
                case 9 -> ((String) items[zero()]).concat("");
                case 10 -> items[index + 1].equals(this);
                case 11 -> nothing()[0].notify();
                case 12 -> deep[0][0][0][0][0][0][0]++;
                case 13 -> (pad > 0 ? local : given).zero();
                case 14 -> { synchronized (given) { pad++; } }
                case 15 -> throw null;
                case 16 -> throw new NullPointerException();
                case 17 -> { given = local; given.zero(); }
                case 18 -> { try { ring.next.zero(); } catch (NullPointerException e) { e.getCause().getCause(); } }
                case 19 -> { ring.next = ring; ring.next.next.next.next.next.next.items[5].wait(pad, 1); }
                case 20 -> { boolean[] flags = null; flags[0] |= true; }
                case 21 -> { Function<String, Integer> f = String::length; f.apply(null); }
                case 22 -> { Integer boxed = null; index = boxed; }
                case 23 -> { List<String> list = null; for (String s : list) index++; }
                case 24 -> handle.asType(handle.type());
                case 25 -> System.arraycopy(doubles, 0, doubles, 0, 0);
                case 26 -> { for (int i = 0; i < 2; i++) { ring.zero(); ring = ring.next; } }
                case 27 -> { int[] at = {7}; items[at[0]].getClass(); }
                case 28 -> (local = given).items.clone();
                case 29 -> new Cases().next.items[0] = this;
                case 30 -> { if (pad == 0) given = ring; given.zero(); }
                case 31 -> { for (MethodHandle h : new MethodHandle[] {MethodHandles.zero(void.class), handle}) h.invokeExact(); }
                case 32 -> handle.invoke(pad, "");
                case 33 -> { VarHandle variable = null; variable.compareAndSet(this, 1, 2); }
                default -> given.items.clone();
            }
        }
    }

    /** Renames the attribute, so that the VM passes over it. */
    static Class<?> withoutNames() throws Exception {
        try (InputStream in = NullMessages.class.getResourceAsStream("NullMessages$Cases.class")) {
            byte[] bytes = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)
                    .replace("LocalVariableT", "LocalVariableX").getBytes(StandardCharsets.ISO_8859_1);
            return new ClassLoader(null) {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define();
        }
    }

    public static void main(String[] args) throws Exception {
        for (Class<?> c : List.of(Cases.class, withoutNames())) {
            var run = c.getMethod("run", int.class, long.class, c, double[].class, MethodHandle.class);
            for (int which = 0; which < 35; which++) {
                try {
                    run.invoke(c.getConstructor().newInstance(), which, 1L, null, null, null);
                } catch (InvocationTargetException e) {
                    System.out.println(which + " " + e.getCause());
                }
            }
        }
    }
}
