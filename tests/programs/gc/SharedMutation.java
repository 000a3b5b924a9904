// Threads swap subgraphs, large arrays and weak references through old tables while several workers collect.
// flags: -Xmx48m -XX:ActiveProcessorCount=4
// stress: 200000
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.atomic.*;

public class SharedMutation {
    record Node(Node left, Node right, int[] payload, int sum) {
        static Node grow(Random random, int depth, Node graft) {
            if (depth == 0) return graft != null && graft.left == null ? graft : new Node(null, null, new int[0], 0);
            Node left = grow(random, depth - 1, graft == null ? null : graft.right), right = grow(random, depth - 1, null);
            int[] payload = new int[random.nextInt(20_000) == 0 ? 400_000 : 1 + random.nextInt(12)];
            payload[payload.length - 1] = random.nextInt();
            return new Node(left, right, payload, left.sum * 31 + right.sum + payload[payload.length - 1]);
        }

        boolean intact() {
            return left == null ? sum == 0 : left.intact() && right.intact() && sum == left.sum * 31 + right.sum + payload[payload.length - 1];
        }
    }

    public static void main(String[] args) throws Exception {
        var strong = new AtomicReferenceArray<Node>(1500);
        var weak = new AtomicReferenceArray<WeakReference<Node>>(3000);
        var damaged = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int seed = 0; seed < 6; seed++) {
            Random random = new Random(seed);
            threads.add(Thread.ofPlatform().start(() -> {
                for (int i = 0; i < 4000; i++) {
                    Node tree = Node.grow(random, 6, strong.get(random.nextInt(strong.length())));
                    Node replaced = strong.getAndSet(random.nextInt(strong.length()), tree);
                    WeakReference<Node> watched = weak.getAndSet(random.nextInt(weak.length()), new WeakReference<>(tree));
                    for (Node n : new Node[] {replaced, watched == null ? null : watched.get()})
                        if (n != null && !n.intact()) damaged.incrementAndGet();
                }
            }));
        }
        for (Thread t : threads) t.join();
        System.out.println("damaged: " + damaged);
    }
}
