// stress: 5000
import java.lang.management.ManagementFactory;
import java.util.*;

/** Locks of objects that have an identity hash: nested, contended, waited on, and held by a thread that unmounts. */
public class HashedLocks {
    static final class Account {
        final int hash = System.identityHashCode(this);
        int balance;
    }

    /** Locks more accounts than a thread has entries for, some of them twice. */
    static void visit(Account[] accounts, int from, Random random) throws InterruptedException {
        Account account = accounts[from];
        synchronized (account) {
            int before = account.balance;
            if (!Thread.holdsLock(account) || account.hashCode() != account.hash) throw new AssertionError("held");
            switch (random.nextInt(200)) {
                case 0 -> Thread.yield();
                case 1 -> account.notifyAll();
                default -> {}
            }
            account.balance = before + 1;
            int next = from + random.nextInt(2);
            if (next < accounts.length && random.nextInt(8) != 0) visit(accounts, next, random);
            account.balance--;
        }
    }

    static void contend(Thread.Builder builder) throws InterruptedException {
        Account[][] groups = new Account[300][7];
        for (Account[] group : groups) Arrays.setAll(group, i -> new Account());
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 4; t++) {
            Random random = new Random(t);
            threads.add(builder.start(() -> {
                try {
                    for (int i = 0; i < 6000; i++) {
                        Account[] group = groups[i / 20];
                        visit(group, random.nextInt(group.length), random);
                        synchronized (group[0]) {
                            if (i % 500 == 0) group[0].wait(1);
                            group[0].balance++;
                        }
                        if (Thread.holdsLock(group[0])) throw new AssertionError("free");
                    }
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.stream(groups).flatMap(Arrays::stream).mapToInt(a -> a.hashCode() == a.hash ? a.balance : -1).sum());
    }

    static void showOwner() throws InterruptedException {
        Account account = new Account();
        Thread contender = new Thread(() -> { synchronized (account) { account.balance++; } });
        synchronized (account) {
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) Thread.yield();
            var threads = ManagementFactory.getThreadMXBean();
            System.out.println(threads.getThreadInfo(contender.threadId()).getLockOwnerName());
            System.out.println(threads.getThreadInfo(new long[] {Thread.currentThread().threadId()}, true, false)[0].getLockedMonitors().length);
        }
        contender.join();
        try {
            account.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        contend(Thread.ofPlatform());
        contend(Thread.ofVirtual());
        showOwner();
    }
}
