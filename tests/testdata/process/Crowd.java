import java.util.*;
import java.util.concurrent.*;

/** Starts threads until there are none left, and keeps them busy. */
public class Crowd {
    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            CountDownLatch full = new CountDownLatch(1);
            List<Thread> threads = new ArrayList<>();
            try {
                while (true) threads.add(Thread.ofPlatform().start(() -> work(full)));
            } catch (OutOfMemoryError e) {
                System.out.println("refused after many: " + (threads.size() > 20));
            }
            System.gc();
            full.countDown();
            for (Thread thread : threads) thread.join();
        }
    }

    static void work(CountDownLatch full) {
        try {
            full.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        for (int i = 0; i < 2000; i++) ("k" + i).intern();
    }
}
