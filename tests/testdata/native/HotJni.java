import java.nio.ByteBuffer;
import java.util.*;
import java.util.function.IntUnaryOperator;

/** Repeats JNI calls until generated code makes them, with collections in between. */
public class HotJni implements IntUnaryOperator {
    static { System.loadLibrary("subject"); }

    boolean z; byte b; char c; short s; int i; long j; float f; double d; Object o;
    volatile long counted;
    HotJni next;

    static native double wide(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, Object none,
        float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, long j2, String last);
    static native byte narrow(int value);
    static native boolean truth(int value);
    native Object pick(Object a, Object b, boolean first);
    native void fields(Object value);
    static native long regions(int[] ints, double[] doubles, int start, int length);
    static native long critical(byte[] from, byte[] to);
    static native double calls(HotJni target, int n);
    static native int walk(HotJni list, int laps);
    static native int fail(int n);
    static native int rebound();
    static native void rebind(int which);
    static native int recurse(int depth);
    static synchronized native int recurseLocked(int depth);
    static native String echo(String text);
    static native long[] doubled(short[] from, int length, int mode);
    static native Object exchange(Object[] array, int from, int to, Object value);
    static native Object make(Class<?> type, int n);
    static native long ask(Object object, Class<?> type);
    static native Object remember(Object object, int n);

    static String label = "label";
    static short level = -3;

    record Made(int n, double half, Object origin) {
        Made { if (n % 11 == 0) throw new IllegalStateException(); }
    }

    abstract static class Abstract {
        Abstract(int n, double half, Object origin) {}
    }

    static String outcome(java.util.function.Supplier<Object> call) {
        try {
            return String.valueOf(call.get());
        } catch (Exception e) {
            return e.getClass().getName();
        }
    }

    static void values() {
        short[] shorts = new short[9];
        ByteBuffer direct = ByteBuffer.allocateDirect(5).put(1, (byte) 64);
        Object[] samples = {label, null, direct, ByteBuffer.allocate(3), new String[0], new int[0][], 7};
        Class<?>[] types = {String.class, CharSequence.class, Object[].class, Comparable[].class, java.nio.Buffer.class};
        Object[][] arrays = {new Object[3], new CharSequence[3], new Object[3][]};
        long hash = 0;
        for (int i = 0; i < 3000; i++) {
            int n = i;
            if (n % 700 == 350) System.gc();
            String text = "x".repeat(n % 211) + List.of("", "", "\u00e9", "\0", "\u4141", "\u007f").get(n % 6);
            if (!text.equals(echo(text))) throw new AssertionError(text);
            Object sample = samples[n % samples.length];
            hash = 31 * hash + ask(sample, types[n % types.length]) + List.of(
                    outcome(() -> Arrays.toString(doubled(shorts, n % 11 - 1, n % 3))),
                    outcome(() -> exchange(arrays[n % 3], n % 4, n % 5 - 1, sample) == label),
                    outcome(() -> make(n % 13 == 0 ? Abstract.class : Made.class, n)),
                    outcome(() -> remember("held " + n, n))).hashCode();
        }
        System.out.println("values " + hash + " " + Arrays.toString(shorts));
    }

    static double mix(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, Object none,
            float f2, double d2, float f3, double d3, float f4, double d4, float f5, double d5, long j2, String last) {
        return (z ? 1 : 0) + 2 * b + 3 * c + 5 * s + 7.0 * i + 11.0 * j + 13 * f + 17 * d + o.toString().length() + (none == null ? 19 : 0)
            + f2 + 2 * d2 + 3 * f3 + 4 * d3 + 5 * f4 + 6 * d4 + 7 * f5 + 8 * d5 + j2 + last.length();
    }
    float scale(float x) { return x * 2; }
    String name(int n) { return n % 3 == 0 ? null : "name " + n; }
    @Override public int applyAsInt(int n) { return n + 1; }
    static int thrower(int n) { if (n % 7 == 0) throw new IllegalStateException("" + n); return n; }

    static class Sub extends HotJni {
        @Override float scale(float x) { return x * 3; }
        @Override public int applyAsInt(int n) { return n + 2; }
    }

    public static void main(String[] args) {
        HotJni plain = new HotJni(), sub = new Sub();
        int[] ints = new int[20];
        double[] doubles = new double[20];
        byte[] from = new byte[100], to = new byte[100];
        double sum = 0;
        int thrown = 0;
        for (int n = 0; n < 1500; n++) {
            if (n % 500 == 250) System.gc();
            sum += wide(n % 2 == 0, (byte) -n, (char) -n, (short) -n, -n, -1L << 33, n / 4f, n / 8d, "o" + n, null, 1, 2, 3, 4, 5, 6, 7, 8, n, "last");
            sum += narrow(n) + (truth(n) ? 1 : 0) + String.valueOf(plain.pick("a" + n, null, n % 2 == 0)).length();
            plain.fields(n % 5 == 0 ? null : "value " + n);
            from[n % 100] = (byte) n;
            sum += critical(from, to) + calls(n % 2 == 0 ? plain : sub, n);
            try { sum += regions(ints, doubles, n % 23 - 1, n % 5 - 1); } catch (ArrayIndexOutOfBoundsException e) { thrown++; }
            try { sum += fail(n); } catch (IllegalStateException e) { thrown += e.getMessage().length(); }
            if (n % 300 == 0) rebind(n / 300 % 3);
            sum += rebound();
        }
        System.out.println(sum + " " + thrown + " " + Arrays.hashCode(ints) + " " + Arrays.hashCode(doubles));
        System.out.println(List.of(plain.z, plain.b, (int) plain.c, plain.s, plain.i, plain.j, plain.f, plain.d, plain.o, plain.counted));

        values();
        plain.next = sub;
        sub.next = plain;
        System.out.println("walked " + walk(plain, Integer.getInteger("laps")));
        try { recurse(0); } catch (StackOverflowError e) { System.out.println("overflow through C"); }
        try { recurseLocked(0); } catch (StackOverflowError e) { System.out.println("overflow, holding the lock: " + Thread.holdsLock(HotJni.class)); }
    }
}
