// vectors
// stress: 50000
import static java.nio.charset.StandardCharsets.*;

import java.math.BigInteger;
import java.nio.*;
import java.security.*;
import java.util.*;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.zip.*;
import javax.crypto.*;
import javax.crypto.spec.*;

/** The library's bulk methods, which have machine code of their own, at every length around a vector's. */
public class Routines {
    static final Random random = new Random(7);
    static long hash;

    static void note(long value) { hash = hash * 1_000_003 + value; }
    static void note(byte[] bytes) { for (byte b : bytes) note(b); }
    static void report(String what) { System.out.println(what + " " + hash); hash = 0; }
    static byte[] bytes(int n) { byte[] b = new byte[n]; random.nextBytes(b); return b; }

    static String text(int n, String alphabet, char rare) {
        char[] chars = new char[n];
        for (int i = 0; i < n; i++) chars[i] = random.nextInt(40) == 0 ? rare : alphabet.charAt(random.nextInt(alphabet.length()));
        return new String(chars);
    }

    static void strings(int n) throws Exception {
        for (char rare : "c\u00e9\u0161\u6100".toCharArray()) {
            String s = text(n, "ab", rare), t = text(random.nextInt(7), "ab", rare), tail = s.substring(random.nextInt(n + 1));
            int from = random.nextInt(n + 3) - 1;
            for (int at : new int[] {s.indexOf(rare), s.indexOf(rare, from), s.indexOf(t), s.indexOf(t, from), s.indexOf(tail), s.indexOf(tail + "a")}) note(at);
            note(new StringBuilder(s).append("ab").delete(n, n + 2).indexOf("ab", from));
            String twin = new String(s.toCharArray()), near = s.substring(0, n - tail.length()) + tail.replace('a', 'b');
            note(s.hashCode() + s.compareTo(near) + 7 * s.compareTo(t) + (s.equals(twin) ? 1 : 0) + (s.equals(near) ? 2 : 0));
            note((s + '\u2603').hashCode() + 3 * (s + '\u2603').compareTo(near) + 5 * near.compareTo(s + '\u2603'));
            for (var charset : List.of(UTF_8, ISO_8859_1, US_ASCII)) {
                byte[] coded = s.getBytes(charset);
                note(coded);
                note(new String(coded, charset).hashCode());
                note(charset.encode(CharBuffer.wrap(s.toCharArray())).hashCode());
            }
        }
    }

    /** These have one odd character at most, so that the loops for long text get far. */
    static void longStrings(int n) {
        for (char rare : "c\u00e9\u0161".toCharArray()) {
            char[] chars = text(n, "ab", 'a').toCharArray();
            chars[random.nextInt(n)] = rare;
            String s = new String(chars);
            note(s.indexOf(rare, n % 9) + 3 * s.indexOf('z') + 5 * (s + '\u2603').indexOf(rare) + Arrays.hashCode(s.toCharArray()));
            for (var charset : List.of(UTF_8, ISO_8859_1, US_ASCII)) note(new String(s.getBytes(charset), charset).hashCode() + charset.encode(CharBuffer.wrap(chars)).hashCode());
        }
    }

    static void arrays(int n) {
        byte[] b = bytes(4 * n);
        int[] ints = new int[n];
        short[] shorts = new short[n];
        char[] chars = new char[n];
        ByteBuffer.wrap(b).asIntBuffer().get(ints);
        ByteBuffer.wrap(b).asShortBuffer().get(shorts);
        ByteBuffer.wrap(b).asCharBuffer().get(chars);
        note(Arrays.hashCode(b) + Arrays.hashCode(ints) + Arrays.hashCode(shorts) + Arrays.hashCode(chars));
        char[] other = chars.clone();
        if (n % 5 != 0) other[random.nextInt(n)] ^= 0x100;
        note(Arrays.mismatch(chars, other));
        note(ByteBuffer.allocateDirect(b.length + 1).put(b).flip().mismatch(ByteBuffer.wrap(b)));
    }

    /** The values come from a range that may be tiny, and may touch either end of the type. */
    static void sorts(int n) {
        long spread = 1L << random.nextInt(63), from = new long[] {Long.MIN_VALUE, -spread / 2, Long.MAX_VALUE - spread + 1}[n % 3];
        long[] longs = random.longs(n, 0, spread).map(x -> from + x).toArray();
        int[] ints = Arrays.stream(longs).mapToInt(x -> (int) (x >> 32) ^ (int) x & Integer.MAX_VALUE >> n % 32).toArray();
        double[] doubles = Arrays.stream(longs).mapToDouble(x -> x % 19 == 0 ? -0.0 : x % 23 == 0 ? Double.NaN : x % 1000 / 8.0).toArray();
        float[] floats = new float[n];
        for (int i = 0; i < n; i++) floats[i] = Float.intBitsToFloat(ints[i] * 0x9e3779b9);
        Arrays.sort(longs, n / 9, n - n / 7);
        Arrays.sort(ints, n / 7, n - n / 9);
        Arrays.sort(doubles);
        Arrays.sort(floats);
        note(Arrays.hashCode(longs) + Arrays.hashCode(ints) + Arrays.hashCode(doubles) + Arrays.hashCode(floats));
    }

    /** Each of these fools a median of three in its own way, or starts with a run. */
    static void shapedSorts(int n) {
        for (IntUnaryOperator shape : List.<IntUnaryOperator>of(i -> i, i -> -i, i -> Math.min(i, n - i) ^ 1, i -> i % (n / 4), i -> i * 7 % 3,
                i -> Integer.numberOfTrailingZeros(i), i -> i % 1024 == 0 ? -i : i ^ 5)) {
            int[] ints = IntStream.range(0, n).map(shape).toArray();
            long[] longs = Arrays.stream(ints).asLongStream().toArray();
            Arrays.sort(ints);
            Arrays.parallelSort(longs);
            note(Arrays.hashCode(ints) + Arrays.hashCode(longs));
        }
    }

    static void copies(int n) {
        byte[] b = bytes(n + 70);
        long[] wide = random.longs(n / 4 + 70).toArray();
        int from = random.nextInt(70), to = random.nextInt(70);
        System.arraycopy(b, from, b, to, n);
        System.arraycopy(wide, from, wide, to, n / 4);
        try {
            System.arraycopy(b, from - 3, b, to, n + n % 40 - 9);
        } catch (ArrayIndexOutOfBoundsException e) {
            note(e.getMessage().hashCode());
        }
        note(Arrays.hashCode(b) + Arrays.hashCode(wide));
    }

    static void checksums(int n) throws Exception {
        byte[] b = bytes(3 * n + 5);
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            sum.update(n);
            sum.update(b, 5, 3 * n);
            sum.update(ByteBuffer.allocateDirect(b.length).put(b).position(2));
            note(sum.getValue());
        }
        for (String name : List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(b, 3, 2 * n);
            note(digest.digest(b));
        }
    }

    static void cipher(String name, int n) throws Exception {
        boolean aes = name.startsWith("AES");
        byte[] plain = bytes(n), start = bytes(aes ? 16 : 8);
        if (n % 2 == 0) Arrays.fill(start, 3, start.length, (byte) -1); // so that a counter carries
        if (n % 4 == 0) start[start.length - 1] -= n % 37;
        var key = new SecretKeySpec(bytes(aes ? 16 + n % 3 * 8 : 8), name.substring(0, 3));
        var parameters = name.contains("GCM") ? new GCMParameterSpec(128, start) : name.contains("ECB") ? null : new IvParameterSpec(start);
        Cipher cipher = Cipher.getInstance(name);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] secret = new byte[cipher.getOutputSize(n)];
        int part = random.nextInt(n + 1), written = cipher.update(plain, 0, part, secret, 0);
        cipher.doFinal(plain, part, n - part, secret, written);
        note(secret);
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        note(cipher.doFinal(secret));
        if (cipher.doFinal(secret, 0, secret.length, secret, 0) != n || !Arrays.equals(secret, 0, n, plain, 0, n)) throw new AssertionError(name + " " + n);
    }

    static void numbers(int n) {
        BigInteger ones = BigInteger.ONE.shiftLeft(8 * n + 32).subtract(BigInteger.ONE);
        BigInteger x = new BigInteger(1, bytes(n + 1)), y = new BigInteger(1, bytes(random.nextInt(90) + 1));
        for (BigInteger z : List.of(x.multiply(y), x.multiply(x), ones.multiply(ones), ones.multiply(y), x.pow(3), ones.subtract(y).modPow(BigInteger.valueOf(n), ones), y.modPow(BigInteger.valueOf(77), x.setBit(0))))
            note(z.hashCode());
    }

    /** The sums are reduced only every few thousand bytes, so these are the largest that they can meet. */
    static void longAdler(int n) {
        byte[] b = new byte[5500 + 3 * n * n];
        Arrays.fill(b, (byte) -1);
        Adler32 sum = new Adler32();
        sum.update(b, 0, 256 + n);
        sum.update(b);
        note(sum.getValue());
    }

    static void base64(int n) {
        byte[] b = bytes(n + n / 100 * 300);
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        for (int i = 0; i < encoders.length; i++) {
            byte[] text = encoders[i].encode(b);
            note(text);
            note(encoders[i].encode(ByteBuffer.wrap(b, n % 7, b.length - n % 7)).hashCode());
            note(decoders[i].decode(text));
            for (int bad = 0; bad < 4 && n > 0; bad++) {
                byte[] spoilt = text.clone();
                spoilt[random.nextInt(text.length)] = (byte) (4 * n + bad);
                try {
                    note(decoders[i].decode(spoilt));
                } catch (IllegalArgumentException e) {
                    note(e.getMessage().hashCode());
                }
            }
        }
    }

    static void chaCha(int n) throws Exception {
        byte[] key = bytes(32), text = bytes(n * (1 + n % 13));
        if (n % 4 == 0) Arrays.fill(text, (byte) -1);
        Cipher sealer = Cipher.getInstance("ChaCha20-Poly1305"), stream = Cipher.getInstance("ChaCha20");
        sealer.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "ChaCha20"), new IvParameterSpec(bytes(12)));
        sealer.updateAAD(text, 0, n);
        stream.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), -n));
        for (Cipher cipher : List.of(sealer, stream)) {
            int cut = random.nextInt(text.length + 1);
            if (cut > 0) note(cipher.update(text, 0, cut));
            note(cipher.doFinal(text, cut, text.length - cut));
        }
    }

    static void curves(int n) throws Exception {
        SecureRandom repeatable = SecureRandom.getInstance("SHA1PRNG");
        repeatable.setSeed(n + 1);
        for (String[] names : new String[][] {{"EC", "ECDH"}, {"X25519", "X25519"}, {"Ed25519", null}}) {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(names[0]);
            generator.initialize(names[0].equals("EC") ? 256 : 255, repeatable);
            KeyPair mine = generator.generateKeyPair(), theirs = generator.generateKeyPair();
            note(mine.getPublic().getEncoded());
            if (names[1] == null) continue;
            KeyAgreement agreement = KeyAgreement.getInstance(names[1]);
            agreement.init(mine.getPrivate());
            agreement.doPhase(theirs.getPublic(), true);
            note(agreement.generateSecret());
        }
    }

    public static void main(String[] args) throws Exception {
        int longest = 140;
        for (int n = 0; n < longest; n++) strings(n);
        for (int n = 0; n < longest; n++) longStrings(128 + 3 * n);
        report("strings");
        for (int n = 0; n < longest; n++) arrays(n);
        for (int n = 0; n < 5 * longest; n += 3) copies(n);
        report("arrays");
        for (int n = 0; n < 30_000; n += 1 + n / 8) sorts(n);
        shapedSorts(40_000);
        report("sorts");
        for (int n = 0; n < longest; n++) checksums(n);
        for (int n = longest; n < 600; n += 23) checksums(n);
        for (int n = 0; n < longest; n += 9) longAdler(n);
        report("checksums");
        for (int n = 0; n < longest; n++) base64(n);
        report("Base64");
        for (int n = 0; n < longest; n++) chaCha(n);
        report("ChaCha20");
        for (String name : List.of("AES/ECB/PKCS5Padding", "AES/CBC/PKCS5Padding", "AES/CTR/NoPadding", "AES/GCM/NoPadding", "DES/CBC/PKCS5Padding", "DES/CTR/NoPadding")) {
            for (int n = 0; n < longest; n += 5) cipher(name, n);
            for (int n = 250; n < (name.startsWith("AES") ? 5000 : 700); n += n / 9) cipher(name, n);
            report(name);
        }
        for (int n = 0; n < longest; n++) numbers(n);
        numbers(2044);
        report("numbers");
        for (int n = 0; n < 4; n++) curves(n);
        report("curves");
    }
}
