// flags: -Xmx16m
// stress: 4000000

// Optimized code that runs out of heap lets go of its locks, even if there is
// no room to bring back the objects that it did without.
public class FullHeapUnderLock {
    static final class Link { Link next; }

    static final Object INNER = new Object(), OUTER = new Object();
    static Link head;

    static synchronized void add() {
        synchronized (INNER) {
            Link link = new Link();
            link.next = head;
            head = link;
        }
    }

    static long fill(int links) {
        long[] counts = new long[16];
        synchronized (OUTER) {
            for (int i = 0; i < links; i++) {
                add();
                counts[0]++;
            }
        }
        return counts[0];
    }

    static void exhaust() {
        for (int i = 0; i < 20_000; i++) {
            fill(3);
            head = null;
        }
        while (true) fill(3);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            try {
                exhaust();
            } catch (OutOfMemoryError e) {
                head = null;
            }
        }
        System.out.println(Thread.holdsLock(INNER));
        System.out.println(Thread.holdsLock(OUTER));
        System.out.println(Thread.holdsLock(FullHeapUnderLock.class));
    }
}
