// stress: 20000

import java.util.concurrent.atomic.AtomicLong;

// Inlined frames, removed objects and locks are rebuilt at the very end of a stack,
// and in virtual threads that have moved since the optimized frame was made.
public class DeepRebuilds {
    static final class Cell {
        long a, b;
        Object held;
    }

    static final Object LOCK = new Object();
    static int wrong;

    static long third(Cell cell, int divisor) {
        long p = cell.a + 1, q = p * 3, r = q ^ p, s = r + q;
        synchronized (cell) {
            return s / divisor;
        }
    }

    static long second(Cell cell, int divisor) {
        try {
            return third(cell, divisor);
        } catch (ArithmeticException e) {
            return cell.b;
        }
    }

    static void descend(int left, int divisor) {
        Cell cell = new Cell();
        cell.a = cell.b = left;
        cell.held = LOCK;
        synchronized (LOCK) {
            try {
                if (left > 0) descend(left - 1, divisor);
            } catch (StackOverflowError e) {
                if (second(cell, divisor) != left) wrong++;
            }
            second(cell, 1);
        }
        if (cell.a != left || cell.held != LOCK) wrong++;
    }

    static long wander(int turns, int divisor, Object shared) {
        Cell cell = new Cell();
        cell.held = new int[] {turns};
        double total = 0;
        for (int i = 0; i < turns; i++) {
            synchronized (cell) {
                synchronized (shared) {
                    if (i % 8 == 0) Thread.yield();
                }
                cell.b += second(cell, i == turns - 2 ? divisor : 1);
                total += cell.a++ * 0.5;
            }
        }
        return cell.b + (long) total + ((int[]) cell.held)[0];
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 3000; i++) descend(10, 1);
        for (int size = 256; size < 264; size += 2) {
            Thread thread = new Thread(null, () -> {
                descend(Integer.MAX_VALUE, 0);
                if (Thread.holdsLock(LOCK)) wrong++;
            }, "deep", size << 10);
            thread.start();
            thread.join();
        }
        System.out.println(wrong);

        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = Thread.startVirtualThread(() -> {
                for (int round = 0; round < 200; round++) sum.addAndGet(wander(40, round < 150 ? 1 : 0, LOCK));
            });
        }
        for (Thread thread : threads) thread.join();
        System.out.println(sum);
    }
}
