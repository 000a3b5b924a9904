// Closing a shared arena deoptimizes other threads at whichever poll they reach. Each form of loop then goes on from the right iteration.
import java.lang.foreign.Arena;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class DeoptimizeAtPolls {
    static final int[] A = new int[200];
    static volatile boolean done;
    static volatile int calls;

    static int bottom(int n) {
        int i = 0, sum = 0;
        do sum += (sum >> 3) + i + 1;
        while (++i < n);
        return sum;
    }

    static int closed(int n) {
        for (int i = 0, sum = 0; ; i++) {
            sum += (sum >> 3) + i + 1;
            if (i == n) return sum;
        }
    }

    static int vectors(int n) {
        int i = 0, sum = 0;
        do sum += A[i] + 1;
        while (++i < 8 * n);
        return sum;
    }

    static int top(int n) {
        int sum = 0;
        for (int i = 0; i != n; i++) sum = sum * 3 + A[i] + i;
        return sum;
    }

    static int counting(int n) {
        int i = 0, sum = 0;
        do sum += 3;
        while (++i < n);
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        for (IntUnaryOperator loop : List.<IntUnaryOperator>of(DeoptimizeAtPolls::bottom, DeoptimizeAtPolls::closed, DeoptimizeAtPolls::vectors,
                DeoptimizeAtPolls::top, DeoptimizeAtPolls::counting)) {
            int[] want = {loop.applyAsInt(12), loop.applyAsInt(13)}, wrong = {0};
            done = false;
            calls = 0;
            Thread worker = Thread.ofPlatform().start(() -> {
                for (int n = 0; !done; calls = ++n) {
                    if (loop.applyAsInt(12 + (n & 1)) != want[n & 1]) wrong[0]++;
                }
            });
            for (int round = 0; round < 300; round++) {
                for (int until = calls + 2000; calls - until < 0; ) Thread.yield();
                Arena.ofShared().close();
            }
            done = true;
            worker.join();
            System.out.println(want[0] + " " + want[1] + ", wrong " + wrong[0]);
        }
    }
}
