import java.util.*;
import java.util.concurrent.atomic.*;

class SubjectStorm {
    static final Object LOCK = new Object();
    static long guarded;
    static volatile boolean over;

    static int churn(int n) {
        List<String> made = new ArrayList<>();
        for (int i = 0; i < n % 7; i++) made.add("#" + i);
        try {
            if (n % 50 == 0) throw new IllegalStateException();
            synchronized (LOCK) { guarded++; }
        } catch (IllegalStateException e) {
            synchronized (LOCK) { guarded++; Thread.yield(); }
        }
        return made.size();
    }
}

/** Busy threads compute the right answers while a debugger stops, inspects and watches them without pause. */
public class Storm extends Tool {
    public static void main(String[] args) throws Exception {
        var calls = new AtomicLong();
        var wrong = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 6; i++) threads.add((i < 2 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> {
            for (int n = 0; !SubjectStorm.over; n++, calls.incrementAndGet()) if (SubjectStorm.churn(n) != n % 7) wrong.incrementAndGet();
        }));
        var random = new Random(1);
        var field = SubjectStorm.class.getDeclaredField("guarded");
        for (int round = 0; round < Integer.getInteger("rounds", 150); round++) {
            Thread t = threads.get(random.nextInt(threads.size()));
            if (suspend(t, true) != 0) wrong.incrementAndGet();
            String before = stack(t);
            int depth = depthOf(t, "churn");
            if (depth >= 0) {
                int n = Integer.parseInt(local(t, depth, 0, 'I'));
                local(t, depth, 1, 'L');
                setInt(t, depth, 0, n);
                notifyFramePop(t, depth);
                monitors(t);
            }
            if (round % 16 == 0) System.gc();
            if (!stack(t).equals(before)) wrong.incrementAndGet();
            suspend(t, false);
            if (round % 10 == 0) watch(field, round % 20 == 0);
            if (round % 30 == 0) breakpoint(method(SubjectStorm.class, "churn"), 3, round % 60 == 0);
            if (round % 3 == 0) Thread.sleep(1);
        }
        SubjectStorm.over = true;
        for (Thread t : threads) t.join();
        say(wrong + " wrong, " + (calls.get() - SubjectStorm.guarded) + " lost");
    }
}
