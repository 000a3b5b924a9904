// After a StackOverflowError a ScopedValue has the binding of the innermost scope that has not ended.
// flags: -Xss256k
// stress: 20000
import java.util.SplittableRandom;

public class ScopedAtOverflow {
    static final ScopedValue<Integer> VALUE = ScopedValue.newInstance();
    static final SplittableRandom random = new SplittableRandom(1);
    static int wrong;

    static void bind(int depth) {
        try {
            ScopedValue.where(VALUE, depth + 1).run(() -> pad(random.nextInt(6), depth + 1));
        } catch (StackOverflowError e) {
            // the inner binding has ended
        }
        try {
            if (VALUE.orElse(-1) != depth) wrong++;
        } catch (StackOverflowError e) {
            // no room to look
        }
    }

    static void pad(int frames, int depth) {
        if (frames > 0) pad(frames - 1, depth);
        else if (VALUE.orElse(-1) != depth) wrong++;
        else bind(depth);
    }

    static int overflow() { return overflow() + 1; }

    static void run() {
        ScopedValue.where(VALUE, -1).run(() -> ScopedValue.where(VALUE, 0).run(() -> VALUE.orElse(-1)));
        for (int i = 0; i < 300; i++) {
            ScopedValue.where(VALUE, 0).run(() -> bind(0));
            if (VALUE.isBound()) wrong++;
            // The binding must be found on the stack, in whatever code its frame runs.
            int bound = i;
            ScopedValue.where(VALUE, bound).call(() -> {
                try { overflow(); } catch (StackOverflowError e) { }
                return VALUE.orElse(-1) == bound ? 0 : wrong++;
            });
        }
    }

    public static void main(String[] args) throws Exception {
        run();
        System.out.println("wrong on a platform thread: " + wrong);
        Thread.startVirtualThread(ScopedAtOverflow::run).join();
        System.out.println("wrong on a virtual thread: " + wrong);
    }
}
