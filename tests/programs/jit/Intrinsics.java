// Library methods that VMs replace with machine code, at every short length and at their edge values.
// stress: 5000
import module java.base;

public class Intrinsics {
    static final long[] EDGES = {0, 1, -1, 2, 63, 64, 0x80, 0xff00, Integer.MIN_VALUE, Integer.MAX_VALUE, 1L << 32, Long.MIN_VALUE, Long.MAX_VALUE, 0x0123456789abcdefL};
    static final int SIZES = 70;
    static void hot(String label, int rounds, int inputs, IntToLongFunction f) {
        Set<Long> results = new TreeSet<>();
        for (int round = 0; round < rounds; round++) { long h = 0; for (int i = 0; i < inputs; i++) h = h * 1_000_003 + f.applyAsLong(i); results.add(h); }
        p(label, results);
    }
    static void sized(String label, IntToLongFunction f) { hot(label, 150, SIZES, f); }
    static void bits(String label, LongBinaryOperator f) { hot(label, 150, 196, i -> { try { return f.applyAsLong(EDGES[i / 14], EDGES[i % 14]); } catch (ArithmeticException e) { return 77; } }); }
    public static void main(String[] args) {
        String[] latin = new String[SIZES], high = new String[SIZES], wide = new String[SIZES];
        byte[][] bytes = new byte[SIZES][], highBytes = new byte[SIZES][];
        for (int n = 0; n < SIZES; n++) { String s = "ab".repeat(n).substring(n); latin[n] = s + "c"; high[n] = s + "\u00ff"; wide[n] = s + "\u6162"; bytes[n] = latin[n].getBytes(); highBytes[n] = high[n].getBytes(StandardCharsets.ISO_8859_1); }
        sized("compareTo", n -> latin[n].compareTo(high[n]) + 3L * wide[n].compareTo(high[n]) + 5L * latin[n].compareTo(wide[69 - n]) + wide[n].compareTo(wide[69]));
        sized("equals", n -> (latin[n].equals(high[n]) ? 1 : 0) + (high[n].equals(new String(high[n].toCharArray())) ? 2 : 0));
        sized("indexOf char", n -> high[n].indexOf(0xff) + 100L * wide[n].indexOf('b', n - 1) + latin[n].indexOf(0x163) + wide[n].indexOf(0x6162) + latin[n].indexOf(0));
        sized("indexOf string", n -> latin[69].indexOf(latin[n]) + 100L * wide[n].indexOf("b\u6162") + wide[n].indexOf("ba", 3) + latin[n].indexOf("", 99) + latin[n].indexOf("cd"));
        sized("hashCode", n -> new String(wide[n].toCharArray()).hashCode() + new String(high[n].toCharArray()).hashCode() + 3L * Arrays.hashCode(highBytes[n]));
        sized("encode and decode", n -> Arrays.hashCode(wide[n].getBytes(StandardCharsets.ISO_8859_1)) + new String(highBytes[n], StandardCharsets.UTF_8).charAt(n));
        sized("mismatch", n -> Arrays.mismatch(bytes[n], highBytes[n]) + 100L * Arrays.compare(bytes[n], highBytes[n]) + Arrays.compareUnsigned(bytes[n], highBytes[n]) + Arrays.mismatch(bytes[n], bytes[69]));
        sized("copy and fill", n -> { byte[] a = Arrays.copyOf(bytes[69], 80); System.arraycopy(a, 1, a, 4, n); Arrays.fill(a, n / 2, n, (byte) -2); System.arraycopy(a, 3, a, 0, n); return Arrays.hashCode(a); });
        sized("constant copies", n -> {
            byte[] a = Arrays.copyOf(bytes[69], 100);
            for (int i = 0; i < a.length; i++) a[i] += i;
            char[] c = wide[69].toCharArray();
            long[] l = {1, 2, 3, n};
            int at = n % 9;
            System.arraycopy(a, at, a, 4, 1); System.arraycopy(a, 0, a, at, 2); System.arraycopy(a, at, a, 0, 3); System.arraycopy(a, 14, a, 10 + at, 5);
            System.arraycopy(a, 20 + at, a, 24, 8); System.arraycopy(a, 40, a, 36 + at, 11); System.arraycopy(a, 60 + at, a, 64, 16); System.arraycopy(a, 80, a, 74 + at, 17);
            System.arraycopy(c, 67, c, at, 3); System.arraycopy(c, at, c, 3, 7); System.arraycopy(l, n & 1, l, 1, 2);
            return Arrays.hashCode(a) + 3L * Arrays.hashCode(c) + Arrays.hashCode(l);
        });
        hot("decimal lengths", 150, 19 * 6, i -> {
            long x = (Math.powExact(10L, i / 6) + i % 3 - 1) * (i % 6 < 3 ? 1 : -1);
            return (x + "," + (int) x).hashCode();
        });
        bits("decimal edges", (a, b) -> (Long.toString(a) + Integer.toString((int) b)).hashCode());
        sized("checksums", n -> { CRC32 a = new CRC32(); CRC32C b = new CRC32C(); Adler32 c = new Adler32(); for (Checksum k : new Checksum[] {a, b, c}) k.update(highBytes[n], n / 9, n - n / 9 + 1); return a.getValue() + b.getValue() * 3 + c.getValue(); });
        bits("counts", (a, b) -> Long.numberOfLeadingZeros(a) + 100L * Long.numberOfTrailingZeros(a) + 10_000L * Integer.numberOfLeadingZeros((int) b) + 7 * Integer.numberOfTrailingZeros((int) b) + Integer.bitCount((int) a));
        bits("reversals", (a, b) -> Long.reverse(a) + Long.reverseBytes(b) + Integer.reverseBytes((int) a) + Short.reverseBytes((short) b) + Character.reverseBytes((char) a) + Long.rotateLeft(a, (int) b));
        bits("compress and expand", (a, b) -> Long.compress(a, b) + Integer.expand((int) a, (int) b));
        bits("high products", (a, b) -> Math.multiplyHigh(a, b) * 3 + Math.unsignedMultiplyHigh(a, b));
        bits("unsigned", (a, b) -> Long.divideUnsigned(a, b) + Integer.signum(Long.compareUnsigned(a, b)) + Integer.remainderUnsigned((int) a, (int) b | 1));
        bits("addExact", Math::addExact);
        bits("multiplyExact", Math::multiplyExact);
        bits("int exact", (a, b) -> Math.subtractExact((int) a, (int) b) + (long) Math.negateExact((int) a));
    }

    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
