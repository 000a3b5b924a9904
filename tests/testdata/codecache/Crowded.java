import java.lang.management.*;
import java.util.*;
import java.util.concurrent.Semaphore;
import java.util.function.IntUnaryOperator;

/** Makes far more hot code than a small cache holds, some with parked frames, and then gives one more method work until its input ends. */
public class Crowded {
    public static class Filler implements IntUnaryOperator {
        public static final Semaphore gate = new Semaphore(0);
        final int[] table = new int[16];

        public int applyAsInt(int x) {
            if (x == -1) gate.acquireUninterruptibly();
            for (int i = 0; i < 4; i++) {
                table[x & 15] += x; table[x + 1 & 15] ^= x >>> 1; table[x + 2 & 15] -= x * 3; table[x + 3 & 15] |= x << 2;
                table[x + 4 & 15] += x; table[x + 5 & 15] ^= x >>> 2; table[x + 6 & 15] -= x * 5; table[x + 7 & 15] |= x << 3;
                x = x * 31 + table[i];
            }
            return x;
        }
    }

    static int late(int x) { return x * 31 + 7; }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Crowded.class.getResourceAsStream("Crowded$Filler.class").readAllBytes();
        List<IntUnaryOperator> kept = new ArrayList<>();
        List<Thread> parked = new ArrayList<>();
        Set<Integer> results = Collections.synchronizedSet(new TreeSet<>());
        for (int copy = 0; copy < 600; copy++) {
            var loader = new ClassLoader(null) { Class<?> define() { return defineClass(null, bytes, 0, bytes.length); } };
            var filler = (IntUnaryOperator) loader.define().getConstructor().newInstance();
            int sum = 0;
            for (int i = 0; i < 300; i++) sum += filler.applyAsInt(i);
            results.add(sum);
            kept.add(filler);
            if (copy % 10 == 0) parked.add(Thread.startVirtualThread(() -> results.add(filler.applyAsInt(-1))));
        }
        for (var filler : kept) ((Semaphore) filler.getClass().getField("gate").get(null)).release();
        for (Thread thread : parked) thread.join();
        long size = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.getName().equals("JIT code cache")).findAny().get().getUsage().getMax();
        var flags = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
        System.out.println(results.size() + " results in " + size + " of " + flags.getVMOption("ReservedCodeCacheSize").getValue());

        Thread.ofPlatform().daemon().start(() -> { for (int x = 0; ; ) x = late(x); });
        System.in.readAllBytes();
    }
}
