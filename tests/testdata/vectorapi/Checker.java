import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;

/** Runs the generated operations of one species both ways, on new data in each round, and compares all that they write. */
abstract class Checker {
    /** Loops cover COUNT elements of arrays of SIZE. */
    static final int COUNT = 64, SIZE = 128;

    static final class Output {
        final byte[] bytes = new byte[SIZE], raw = new byte[8 * SIZE];
        final short[] shorts = new short[SIZE];
        final int[] ints = new int[SIZE];
        final long[] longs = new long[SIZE];
        final float[] floats = new float[SIZE];
        final double[] doubles = new double[SIZE];
        final boolean[] flags = new boolean[SIZE];
        Vector<?>[] vectors;
        VectorMask<?>[] masks;

        boolean matches(Output o) {
            return Arrays.equals(bytes, o.bytes) && Arrays.equals(raw, o.raw) && Arrays.equals(shorts, o.shorts) && Arrays.equals(ints, o.ints)
                && Arrays.equals(longs, o.longs) && Arrays.equals(floats, o.floats) && Arrays.equals(doubles, o.doubles) && Arrays.equals(flags, o.flags);
        }

        @Override public String toString() { return Arrays.deepToString(new Object[] {bytes, shorts, ints, longs, floats, doubles, flags, raw}); }
    }

    static final long[] INTEGERS = {0, 1, -1, 127, -128, 32767, -32768, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] REALS = {0, -0.0, 1, -1.5, 300.5, 0x1p31, -3e9, 0x1p63, -1e19, 1e300, Float.MIN_VALUE, Double.MIN_VALUE, Double.NaN, 1 / 0.0, -1 / 0.0};
    static final int[] INDEXES = new int[SIZE];

    static {
        for (int i = 0; i < SIZE; i++) INDEXES[i] = (i * 5 + 3) % 64;
    }

    /** It is true only in the last rounds. */
    static boolean late;
    static int rareCalls;

    static void rare() { rareCalls++; }
    static long bits(long x) { return x; }
    static long bits(float x) { return Float.floatToRawIntBits(x); }
    static long bits(double x) { return Double.doubleToRawLongBits(x); }

    final Random random = new Random(1);
    final boolean[] m = new boolean[SIZE];

    long anInteger() { return random.nextInt(4) == 0 ? INTEGERS[random.nextInt(INTEGERS.length)] : random.nextLong(); }
    double aReal() { return random.nextInt(6) == 0 ? REALS[random.nextInt(REALS.length)] : random.nextDouble() * 2000 - 1000; }

    abstract String[] operations();
    abstract void fill();
    abstract void run(int operation, int n, Output vector, Output scalar);

    void check(int rounds) {
        String[] names = operations();
        for (int round = 0; round < rounds; round++) {
            late = round >= rounds - 3;
            if (round % 4 == 0) fill();
            int density = new int[] {8, 1, 15, 0, 16}[round % 5], n = round * 13 % 71;
            for (int i = 0; i < SIZE; i++) m[i] = random.nextInt(16) < density;
            for (int operation = 0; operation < names.length; operation++) {
                Output vector = new Output(), scalar = new Output();
                run(operation, n, vector, scalar);
                if (!vector.matches(scalar)) {
                    throw new AssertionError(getClass().getName() + " in round " + round + ": " + names[operation] + "\n got " + vector + "\nwant " + scalar);
                }
            }
        }
        System.out.println(getClass().getName() + ": " + names.length + " operations agree");
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int i = 1; i < args.length; i++) ((Checker) Class.forName(args[i]).getDeclaredConstructor().newInstance()).check(Integer.parseInt(args[0]));
    }
}
