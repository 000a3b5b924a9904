// flags: -Xmx3g
// stretch: 2
// timeout: 300

/** An op walks 64 linked lists of a set that takes 700 MB, and builds one anew. Most of each node is data that the walk does not read. */
public class LinkedWalk extends Bench {
    static final class Node {
        final byte[] before = new byte[56];
        final Node next;
        final byte[] after = new byte[56];
        final int value;

        Node(Node next, int value) {
            this.next = next;
            this.value = value;
        }
    }

    static final int LENGTH = 1000;

    final Node[] lists = new Node[4200];
    final Rng rng = new Rng(1);

    static Node build() {
        Node list = null;
        for (int i = 0; i < LENGTH; i++) list = new Node(list, i);
        return list;
    }

    static long sum(Node node) {
        long sum = 0;
        for (; node != null; node = node.next) sum += node.value;
        return sum;
    }

    /** The lists are walked from the start, as a program's would be, so a collector can learn before it has placed most of them. */
    @Override protected void setUp(String variant) {
        for (int i = 0; i < lists.length; i++) {
            lists[i] = build();
            for (int walk = 0; walk < 16; walk++) if (sum(lists[rng.below(i + 1)]) == 0) throw new IllegalStateException("a list is damaged");
        }
    }

    @Override protected long iteration() {
        long hash = 0;
        for (int walk = 0; walk < 64; walk++) hash = mix(hash, sum(lists[rng.below(lists.length)]));
        lists[rng.below(lists.length)] = build();
        return hash;
    }

    public static void main(String[] args) throws Throwable { new LinkedWalk().run(args); }
}
