import java.lang.management.ManagementFactory;

/** Prints whether a hot loop's objects are really allocated, which shows whether the optimizer has seen into the method that gets them. */
public class Commanded {
    record Point(int x, double y) {}

    static void use(Point p, double d, long l, float f, int constant) {}

    static void work(int i) { use(new Point(i, 2), Math.sqrt(i), i * 3L, i / 2f, 7); }

    public static void main(String[] args) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = 0;
        for (int round = 0; round < 3; round++) {
            before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 50_000; i++) work(i);
        }
        System.out.println(threads.getCurrentThreadAllocatedBytes() - before > 50_000 * 16 ? "allocated" : "optimized away");
    }
}
