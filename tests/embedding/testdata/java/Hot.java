import java.util.zip.Deflater;

/** Each method keeps a processor busy for some rounds, or until it is stopped. */
public class Hot {
    public static volatile boolean running, stopped;
    static long total;
    static Object kept;

    public static void compute(int rounds) {
        for (int i = 0; i < rounds; i++) total += stir(i);
    }

    static long stir(long x) {
        for (int i = 0; i < 10_000; i++) x = x * 31 ^ x >>> 7;
        return x;
    }

    public static void compress(int rounds) {
        byte[] in = new byte[1 << 16], out = new byte[1 << 17];
        for (int i = 0; i < in.length; i++) in[i] = (byte) (i * i >> 9);
        for (int i = 0; i < rounds; i++) {
            var deflater = new Deflater();
            deflater.setInput(in);
            deflater.finish();
            deflater.deflate(out);
            deflater.end();
        }
    }

    public static void trace(int rounds) {
        for (int i = 0; i < rounds; i++) kept = new Throwable().getStackTrace();
    }

    public static void untilStopped() {
        for (long x = 0; !stopped; x++) {
            total += x;
            running = x > 200_000_000; // by when it has long been compiled
        }
    }

    public static void onNewThread(int rounds) throws InterruptedException {
        var thread = new Thread(() -> compute(rounds));
        thread.start();
        thread.join();
    }
}
