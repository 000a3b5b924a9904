// flags: -XX:-OmitStackTraceInFastThrow
// Exceptions that optimized code makes, or leaves unmade, have the messages and the traces that the interpreter's would.
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.TreeSet;

public class HotExceptions {
    static final int ROUNDS = 40_000;
    static final int[] ONE = new int[1];
    static Throwable kept;

    static class Odd extends RuntimeException {
        Odd(int n) {
            super("odd");
            if (n == ROUNDS - 1) kept = this; // a branch never taken before, after the trace is filled in
        }
    }

    static String describe(Throwable e) {
        return e + " " + e.getCause() + " " + e.getSuppressed().length + " " + Arrays.stream(e.getStackTrace()).limit(3).map(f -> f.getMethodName() + ":" + f.getLineNumber()).toList();
    }

    static int unread(int n) {
        try {
            if (n % 2 == 1) throw new Odd(n);
            return 0;
        } catch (Odd e) {
            return e.getMessage().length();
        }
    }

    static int failing(int depth, int n, Object x) {
        if (depth > 0) return failing(depth - 1, n, x) + 1;
        return ONE[n % 5 / 4] + 100 / (n % 7) + ((String) x).length();
    }

    static long sum(MemorySegment segment, int count) {
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += segment.get(JAVA_INT, (i & 1023) * 4L);
            try {
                total += ONE[i & 1];
            } catch (ArrayIndexOutOfBoundsException e) {
                kept = e;
            }
        }
        return total;
    }

    public static void main(String[] args) throws InterruptedException {
        int total = 0;
        for (int n = 0; n < ROUNDS; n++) total += unread(n);
        System.out.println(total + " " + describe(kept));

        TreeSet<String> seen = new TreeSet<>();
        for (int n = 0; n < ROUNDS; n++) {
            try {
                total += failing(n % 3 + 2, n, n % 11 == 0 ? null : n % 13 == 0 ? ONE : "text");
            } catch (RuntimeException e) {
                if (n % 101 == 0) seen.add(describe(e.initCause(null)));
            }
        }
        seen.forEach(System.out::println);
        System.out.println(total);

        // An arena is closed while a loop that has tested it only once is making exceptions.
        try (Arena arena = Arena.ofShared()) {
            MemorySegment segment = arena.allocate(4096);
            for (int n = 0; n < 1000; n++) sum(segment, 100);
        }
        for (int round = 0; round < 8; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(40 << 20); // which is unmapped when it is freed
            Thread reader = new Thread(() -> {
                try {
                    while (true) sum(segment, 1 << 18);
                } catch (IllegalStateException e) {
                    System.out.println("closed");
                }
            });
            reader.start();
            Thread.sleep(5);
            arena.close();
            reader.join();
        }
    }
}
