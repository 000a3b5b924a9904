// stress: 20000
import java.lang.foreign.*;
import java.lang.reflect.Array;
import java.util.*;

/** Methods that compiled code serves without the runtime, in their usual cases and at their edges. */
public class SmallNatives {
    static long hash;

    static void note(long value) { hash = hash * 1_000_003 + value; }
    static void note(boolean value) { note(value ? 1 : 2); }
    static void report(String what) { System.out.println(what + " " + hash); hash = 0; }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            note(e.getClass().getName().hashCode());
        }
    }

    static void fill() {
        try (Arena arena = Arena.ofConfined()) {
            for (int size = 0; size < 200; size++) {
                for (MemorySegment memory : List.of(arena.allocate(256), MemorySegment.ofArray(new long[32]))) {
                    memory.asSlice(size % 9, size).fill((byte) (size + 100));
                    note(Arrays.hashCode(memory.toArray(ValueLayout.JAVA_BYTE)));
                }
            }
        }
    }

    record Pair(int x, int y) {}

    static final Object[] VALUES = {"s", 1, new int[] {4, 5}, new String[] {"a", null}, new Runnable[0][], new ArrayList<>(), null,
        new long[] {-1L << 40}, new byte[] {-1, 2, 3}, new char[] {'\uffff'}, new float[] {0, -1.5f}, new boolean[] {true}};
    static final Class<?>[] TYPES = {Object.class, Number.class, List.class, int.class, void.class, int[].class, Object[].class, Cloneable.class, Map.Entry.class,
        new Object() {}.getClass(), ((Runnable) () -> {}).getClass(), Pair.class, null};

    static void reflect() {
        for (Class<?> type : TYPES) {
            for (Object value : VALUES) attempt(() -> note(type.isInstance(value)));
            for (Class<?> other : TYPES) attempt(() -> note(type.isAssignableFrom(other)));
            attempt(() -> note(Arrays.asList(type.isHidden(), type.isRecord(), type.getSuperclass(), type.getDeclaringClass(), type.getEnclosingMethod()).toString().hashCode()));
            attempt(() -> note(int.class.isAssignableFrom(type)));
            attempt(() -> note(List.class.isAssignableFrom(type)));
            attempt(() -> note(Object[].class.isAssignableFrom(type)));
        }
        for (Object value : VALUES) {
            for (int i = -1; i < 3; i++) {
                int index = i;
                attempt(() -> note(Objects.hashCode(Array.get(value, index))));
                attempt(() -> note(Array.getLength(value)));
                for (Object[] array : new Object[][] {new Object[2], new Number[2], new Runnable[2], new Cloneable[2], new String[2]}) {
                    attempt(() -> Array.set(array, index, value));
                    note(array[0] == value || array[1] == value);
                }
            }
        }
    }

    static final String[] INTERNED = new String[64];

    /** Some of these have the same bytes in another coding, or the same words in another order. */
    static void intern(int n) {
        int which = n % INTERNED.length;
        String text = new String[] {"ab", "\u6261", "12345678abcdefgh", "abcdefgh12345678"}[which % 4].repeat(which / 4 * (which / 4));
        String interned = new String(text.toCharArray()).intern();
        if (n % 1000 < INTERNED.length) INTERNED[which] = interned;
        note(interned.equals(text) && interned == INTERNED[which]);
        if (n % 4000 == 0) System.gc();
    }

    static void copies(int n) {
        Object[] from = n % 3 == 0 ? new String[] {"a", "b", "c"} : new Object[] {"d", n, null}, to = n % 5 == 0 ? new String[3] : n % 5 == 1 ? from : new Object[4];
        attempt(() -> System.arraycopy(from, n % 2, to, n % 7 / 3, 2 + n / 2900));
        Thread.State[] states = Thread.State.values();
        states[n % 6] = null;
        int[] ints = {n, 2, 3}, twin = ints.clone();
        twin[1]++;
        note(Arrays.hashCode(to) + Arrays.hashCode(from.clone()) + Arrays.toString(states).hashCode() + Arrays.hashCode(ints) + 3 * Arrays.hashCode(twin));
    }

    static void remainders(Random random) {
        double y = random.nextInt(9) == 0 ? SPECIAL[random.nextInt(SPECIAL.length)] : Math.scalb(random.nextDouble() - 0.5, random.nextInt(40) == 0 ? -1060 : random.nextInt(20));
        double multiple = y * (random.nextLong() >> random.nextInt(64));
        for (double x : new double[] {multiple, Math.nextDown(multiple), Math.nextUp((float) multiple), random.nextGaussian(), SPECIAL[random.nextInt(SPECIAL.length)]}) {
            note(Double.doubleToLongBits(x % y) + Float.floatToIntBits((float) x % (float) y));
        }
    }

    static void grids(int n) {
        long[][][] cube = new long[n % 4][n % 3][n % 5];
        String[][][] partial = new String[n % 3][n % 7 == 0 ? 3000 : 2][];
        for (long[][] plane : cube) for (long[] row : plane) for (int i = 0; i < row.length; i++) row[i] = hash + i * ++n;
        note(Arrays.deepHashCode(cube) + Arrays.deepHashCode(partial));
    }

    static final double[] SPECIAL = {0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 4, 1 / 0.0, -1 / 0.0, Double.NaN, Double.MAX_VALUE};

    /** Results need not be HotSpot's to the last bit, but must be the same each time. */
    static long math() {
        for (double x : SPECIAL) {
            for (double y : SPECIAL) note(isClose(Math.pow(x, y), StrictMath.pow(x, y)));
            note(isClose(Math.exp(x), StrictMath.exp(x)) && isClose(Math.log(x), StrictMath.log(x)));
        }
        Random random = new Random(3);
        long bits = 0;
        for (int i = 0; i < 300; i++) {
            double x = random.nextDouble() * 50, y = random.nextDouble() * 20 - 10;
            note(isClose(Math.pow(x, y), StrictMath.pow(x, y)) && isClose(Math.exp(y), StrictMath.exp(y)) && isClose(Math.log(x), StrictMath.log(x)));
            note((long) Math.pow(i % 20, i % 11));
            for (double result : new double[] {Math.pow(x, y), Math.pow(x, 2), Math.pow(x, 0.5), Math.exp(y), Math.log(x)}) bits = bits * 31 + Double.doubleToLongBits(result);
        }
        return bits;
    }

    static boolean isClose(double x, double y) { return Double.compare(x, y) == 0 || y != 0 && Math.abs(x - y) <= Math.ulp(y); }

    public static void main(String[] args) {
        for (int i = 0; i < 10; i++) fill();
        report("fill");
        for (int i = 0; i < 300; i++) reflect();
        report("reflection");
        for (int i = 0; i < 3000; i++) grids(i);
        for (int i = 0; i < 300; i++) attempt(() -> note(new int[0][-1].length));
        report("grids");
        for (int i = 0; i < 10_000; i++) intern(i);
        report("intern");
        for (int i = 0; i < 3000; i++) copies(i);
        report("copies");
        Random random = new Random(4);
        for (int i = 0; i < 20_000; i++) remainders(random);
        report("remainders");
        long first = math();
        for (int i = 0; i < 30; i++) note(math() == first);
        report("math");
        for (int i = 0; i < 5000; i++) note(Math.abs(java.time.Instant.now().toEpochMilli() - System.currentTimeMillis()) < 3_600_000);
        report("clock");
    }
}
