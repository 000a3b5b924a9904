// A group lists its threads from the oldest, even if newer ones have taken the places of threads that have ended.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

public class OldestFirst {
    public static void main(String[] args) throws InterruptedException {
        ThreadGroup group = new ThreadGroup("listed");
        List<Thread> live = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            live.add(Thread.ofPlatform().group(group).daemon().name("t" + i).start(() -> {
                while (!Thread.interrupted()) LockSupport.park();
            }));
            if (i % 2 == 1) {
                Thread oldest = live.removeFirst();
                oldest.interrupt();
                oldest.join();
            }
        }
        Thread[] listed = new Thread[live.size()];
        group.enumerate(listed);
        System.out.println(Arrays.stream(listed).map(Thread::getName).toList());
    }
}
