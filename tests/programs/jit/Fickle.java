// A program whose behaviour keeps changing, so that optimized code is discarded under
// running and parked frames, and its memory is used again.
// stress: 5000
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.*;

public class Fickle {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle VALUE = SITE.dynamicInvoker();
    static volatile boolean open;

    static long nest(int depth, boolean park) throws Throwable {
        if (depth > 0) return nest(depth - 1, park) * 3 + depth;
        while (park && !open) LockSupport.park();
        return (int) VALUE.invokeExact();
    }

    static long phase(int n) {
        List<Object> items = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            items.add(switch (n % 6) { case 0 -> i; case 1 -> "s" + i; case 2 -> (long) i << 33; case 3 -> i / 7.0; case 4 -> List.of(i); default -> Optional.of(i); });
        }
        Map<Object, Long> counts = items.stream().collect(Collectors.groupingBy(o -> o, n % 2 == 0 ? HashMap::new : LinkedHashMap::new, Collectors.counting()));
        return counts.hashCode() + String.format(Locale.ROOT, n % 3 == 0 ? "%s %5d" : "%10s|%x", items.get(n), n).hashCode();
    }

    public static void main(String[] args) throws Throwable {
        long hash = 0;
        for (int i = 0; i < 2000; i++) hash += nest(9, false);
        long[] results = new long[2];
        Thread[] parked = {Thread.ofVirtual().unstarted(() -> results[0] = quietly()), Thread.ofPlatform().unstarted(() -> results[1] = quietly())};
        for (Thread t : parked) {
            t.start();
            while (t.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        for (int n = 0; n < 24; n++) {
            SITE.setTarget(MethodHandles.constant(int.class, n));
            for (int i = 0; i < 20; i++) hash = hash * 31 + phase(n) + nest(9, false);
        }
        open = true;
        for (Thread t : parked) {
            LockSupport.unpark(t);
            t.join();
        }
        System.out.println(hash + " " + Arrays.toString(results));
    }

    static long quietly() {
        try { return nest(9, true); } catch (Throwable e) { throw new AssertionError(e); }
    }
}
