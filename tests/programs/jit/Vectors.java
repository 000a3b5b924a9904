// vectors
// Loops that become vector loops: every element type and length, overlapping arrays, sums and shifts.
import java.util.Arrays;
import java.util.Random;

public class Vectors {
    static void ints(int[] a, int[] b, int[] c, int k, int n) {
        for (int i = 0; i < n; i++) a[i] = Math.max(b[i] * k - (c[i] >> 3), (b[i] << 5) ^ (c[i] >>> 7)) & ~k | 1;
    }
    static void longs(long[] a, long[] b, long k, int n) { for (int i = 1; i <= n; i++) a[i - 1] = (a[i - 1] + k) ^ (b[i] << 9) - (b[i - 1] >>> 60); }
    static void floats(float[] a, int[] b, float k, int n) { for (int i = 0; i < n; i++) a[i] = (a[i] * k - b[i]) / 3f; }
    static void doubles(double[] a, double[] b, double k, int n) { for (int i = 0; i < n; i++) a[i] += Math.sqrt(b[i]) * k; }
    static void bytes(byte[] a, byte[] b, int from, int n) { for (int i = 0; i < n; i++) a[i] = (byte) ((b[i + from] & 255) * 3 + (byte) (a[i] + 100) >> 1); }
    static void shorts(short[] a, char[] b, int n) { for (int i = 0; i < n; i++) { b[i] = (char) (a[i] - b[i]); a[i] = (short) (b[i] * 77); } }
    static void shifted(int[] a, int[] b, int by, int n) { for (int i = 0; i < n; i++) a[i + by] = b[i] + 1; }
    static int sum(byte[] a, int n) { int sum = 7; for (int i = 0; i < n; i++) sum += a[i] * a[i]; return sum; }
    static long total(long[] a, int n) { long sum = n; for (int i = 2; i < n; i++) sum += a[i]; return sum; }
    static int running(int[] a, int n) { int sum = 0; for (int i = 0; i < n; i++) a[i] = sum += a[i]; return sum; }

    public static void main(String[] args) {
        Random random = new Random(1);
        int size = 150;
        int[] a = random.ints(size).toArray(), b = random.ints(size).toArray();
        long[] l = random.longs(size).toArray(), m = random.longs(size).toArray();
        double[] d = new double[size], e = random.doubles(size).toArray();
        float[] f = new float[size];
        byte[] x = new byte[size], y = new byte[size];
        short[] s = new short[size];
        char[] c = new char[size];
        random.nextBytes(y);
        long hash = 0;
        for (int round = 0; round < 6000; round++) {
            int n = random.nextInt(140), k = random.nextInt();
            b[n] = s[n] = (short) k;
            ints(a, b, round % 3 == 0 ? a : b, k, n);
            longs(l, round % 4 == 0 ? l : m, k, n);
            floats(f, a, 0.5f, n);
            doubles(d, e, k, n);
            bytes(x, round % 5 == 0 ? x : y, round % 7, n);
            shorts(s, c, n);
            shifted(a, round % 2 == 0 ? a : b, round % 9, n);
            hash = hash * 31 + sum(x, n) + total(l, n) + running(a, n) + Float.floatToIntBits(f[n / 2]) + Double.hashCode(d[n / 3]) + c[n / 2];
            if (round % 500 == 0) System.out.println(hash + " " + Arrays.hashCode(a) + " " + Arrays.hashCode(x) + " " + Arrays.hashCode(s) + " " + Arrays.hashCode(f));
        }
    }
}
