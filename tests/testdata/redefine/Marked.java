import java.lang.ref.WeakReference;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.*;

/**
 * Threads move the nodes of seeded graphs about while cycles mark them: by plain stores, bulk copies, weak references and
 * the frames of parked virtual threads. Meanwhile zlib pins arrays through JNI, and the nodes' class is redefined.
 */
public class Marked {
    static final int THREADS = 4, ROWS = 64, WIDTH = 64;

    record Node(Shape shape, byte[] packed, Node child) {}

    /** An old constructor must not run on after its fields have gone. */
    static synchronized Shape newShape(int id) { return new Shape(id); }

    static Node make(int id, int depth) {
        var deflater = new Deflater(1);
        byte[] packed = new byte[32];
        deflater.setInput(("node " + id).getBytes());
        deflater.finish();
        deflater.deflate(packed);
        deflater.end();
        return new Node(newShape(id), packed, depth == 0 ? null : make(id + 1, depth - 1));
    }

    static void check(Node node, int id) throws DataFormatException {
        for (; node != null; node = node.child, id++) {
            var inflater = new Inflater();
            byte[] text = new byte[32];
            inflater.setInput(node.packed);
            if (!new String(text, 0, inflater.inflate(text)).equals("node " + id) || node.shape.id != id) throw new AssertionError("node " + id + " is damaged");
            inflater.end();
        }
    }

    static void mutate(long seed, int steps) throws Exception {
        var random = new Random(seed);
        Node[][] nodes = new Node[ROWS][WIDTH];
        int[][] ids = new int[ROWS][WIDTH];
        var dropped = new ArrayDeque<Map.Entry<WeakReference<Node>, Integer>>();
        for (int step = 0; step < steps; step++) {
            int row = random.nextInt(ROWS), other = random.nextInt(ROWS), i = random.nextInt(WIDTH);
            switch (random.nextInt(8)) {
                case 0 -> {
                    if (row == other) continue;
                    System.arraycopy(nodes[row], 0, nodes[other], 0, i / 8);
                    System.arraycopy(ids[row], 0, ids[other], 0, i / 8);
                    Arrays.fill(nodes[row], 0, i / 8, null);
                }
                case 1 -> { // only this frame has it
                    Node held = nodes[row][i];
                    nodes[row][i] = null;
                    Thread.yield();
                    ids[other][i] = ids[row][i];
                    nodes[other][i] = held;
                }
                case 2 -> { // only a weak reference has it
                    dropped.add(Map.entry(new WeakReference<>(nodes[row][i]), ids[row][i]));
                    var oldest = dropped.size() > 200 ? dropped.remove() : null;
                    nodes[row][i] = oldest == null ? null : oldest.getKey().get();
                    ids[row][i] = oldest == null ? 0 : oldest.getValue();
                }
                case 3 -> check(nodes[row][i], ids[row][i]);
                case 4 -> nodes[row] = nodes[row].clone();
                default -> nodes[row][i] = make(ids[row][i] = step, random.nextInt(2));
            }
        }
        for (int row = 0; row < ROWS; row++) for (int i = 0; i < WIDTH; i++) check(nodes[row][i], ids[row][i]);
    }

    public static void main(String[] args) throws Exception {
        var failed = new AtomicBoolean();
        var threads = new ArrayList<Thread>();
        for (int n = 0; n < THREADS; n++) {
            long seed = n;
            threads.add((n % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
                try { mutate(seed, Integer.parseInt(args[0])); } catch (Throwable e) { e.printStackTrace(); failed.set(true); }
            }));
        }
        for (int round = 1; round <= 8 || threads.stream().anyMatch(Thread::isAlive); round++) {
            System.gc();
            if (round % 4 == 0) synchronized (Marked.class) { Swap.to(round / 4 % 2 + 1, Shape.class); }
            Thread.sleep(10);
        }
        long cycles = 0;
        for (var bean : ManagementFactory.getGarbageCollectorMXBeans()) if (bean.getName().equals("concurrent cycles")) cycles = bean.getCollectionCount();
        System.out.println((failed.get() ? "damaged" : "intact") + (cycles > 0 ? " after cycles" : " with no cycle"));
    }
}
