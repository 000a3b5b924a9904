// A StackOverflowError leaves no lock half taken or half released.
// flags: -Xss256k
// stress: 20000
import java.util.concurrent.locks.*;

public class LocksAtOverflow {
    static final int COUNT = 200;
    static final ReentrantLock[] plain = new ReentrantLock[COUNT], held = new ReentrantLock[COUNT];
    static final ReentrantReadWriteLock[] shared = new ReentrantReadWriteLock[COUNT], written = new ReentrantReadWriteLock[COUNT];
    static int next;

    /** Tries the locks in each of the deepest frames. */
    static void descend() {
        try { descend(); } catch (StackOverflowError e) { }
        if (next == COUNT) return;
        int i = next++;
        try { plain[i].lock(); } catch (StackOverflowError e) { }
        try { held[i].unlock(); } catch (StackOverflowError e) { }
        try { shared[i].readLock().lock(); } catch (StackOverflowError e) { }
        try { written[i].writeLock().lock(); } catch (StackOverflowError e) { }
    }

    public static void main(String[] args) {
        int broken = 0;
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < COUNT; i++) {
                plain[i] = new ReentrantLock(i % 2 == 0);
                (held[i] = new ReentrantLock()).lock();
                shared[i] = new ReentrantReadWriteLock();
                written[i] = new ReentrantReadWriteLock();
            }
            next = 0;
            descend();
            for (int i = 0; i < COUNT; i++) {
                if (plain[i].isLocked() != plain[i].isHeldByCurrentThread()) broken++;
                if (held[i].isLocked() != held[i].isHeldByCurrentThread()) broken++;
                if (shared[i].getReadLockCount() != shared[i].getReadHoldCount()) broken++;
                if (written[i].isWriteLocked() != written[i].isWriteLockedByCurrentThread()) broken++;
            }
        }
        System.out.println("broken locks: " + broken);
    }
}
