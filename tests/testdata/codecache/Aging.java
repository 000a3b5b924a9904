import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.function.IntUnaryOperator;

/** Makes far more baseline code than stays warm, and then uses all of it again. */
public class Aging {
    public static class Step implements IntUnaryOperator {
        final List<String> seen = new ArrayList<>();

        public int applyAsInt(int n) {
            if (seen.size() > 2) seen.clear();
            seen.add(new StringBuilder().append(n).append('-').append(seen.size()).append(n % 3 == 0).toString());
            int sum = 0;
            for (String s : seen) sum += twice(s.length()) + s.indexOf('-') + s.charAt(0);
            return switch (n % 4) { case 0 -> sum; case 1 -> -sum; case 2 -> Math.max(sum, n); default -> seen.toString().length(); };
        }

        static int twice(int n) { return 2 * n; }
    }

    static long run(IntUnaryOperator step) {
        long sum = 0;
        for (int n = 0; n < 240; n++) sum = 31 * sum + step.applyAsInt(n);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Aging.class.getResourceAsStream("Aging$Step.class").readAllBytes();
        var code = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().contains("Code") || pool.getName().contains("code")).findFirst().get();
        var steps = new ArrayList<IntUnaryOperator>();
        long want = run(new Step());
        int wrong = 0;
        for (boolean evicted = false; !evicted || steps.size() < 2000; ) {
            long before = code.getUsage().getUsed();
            for (int i = 0; i < 50; i++) {
                steps.add((IntUnaryOperator) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance());
                if (run(steps.getLast()) != want) wrong++;
            }
            evicted |= code.getUsage().getUsed() < before - (1 << 20);
            if (steps.size() > 20_000) throw new AssertionError("no code is freed");
        }
        for (var step : steps) if (run(step) != want) wrong++;
        System.out.println(wrong + " wrong");
    }
}
