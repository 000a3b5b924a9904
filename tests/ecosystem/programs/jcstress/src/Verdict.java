import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.*;
import org.openjdk.jcstress.infra.grading.ReportUtils;
import org.openjdk.jcstress.infra.runners.TestList;

/**
 * Judges the results that stress.sh has left in one directory for each mode. jcstress itself passes a test that it could
 * not schedule, and one whose actors never met. Here each test must have run in each mode, in the code that the mode names.
 */
public class Verdict {
    enum Tier { INTERPRETED, BASELINE, OPTIMIZED }

    record Mode(String name, Tier first, Tier second) { }

    static final List<Mode> MODES = List.of(
            new Mode("interpreted", Tier.INTERPRETED, Tier.INTERPRETED),
            new Mode("baseline", Tier.BASELINE, Tier.BASELINE),
            new Mode("optimized", Tier.OPTIMIZED, Tier.OPTIMIZED),
            new Mode("mixed", Tier.INTERPRETED, Tier.OPTIMIZED));

    static final String CONTROL = "stress.Volatiles.PlainDekker", REORDERED = "0, 0";

    public static void main(String[] args) throws Exception {
        List<String> tests = TestList.tests().stream().filter(Pattern.compile(args[0]).asPredicate()).sorted().toList();
        int passed = 0, failed = 0;
        for (Mode mode : MODES) {
            Map<String, TestResult> results = read(Path.of(mode.name));
            for (String test : tests) {
                TestResult result = results.get(test);
                List<String> faults = result == null ? List.of("did not run") : faults(mode, result);
                System.out.printf("%-4s %-11s %-41s %s%n", faults.isEmpty() ? "ok" : "FAIL", mode.name, test, result == null ? "" : counts(result));
                faults.forEach(fault -> System.out.println("         " + fault));
                passed += faults.isEmpty() ? 1 : 0;
                failed += faults.isEmpty() ? 0 : 1;
            }
        }
        System.out.println(passed + " passed, " + failed + " failed");
        System.exit(failed == 0 && passed > 0 ? 0 : 1);
    }

    static List<String> faults(Mode mode, TestResult result) {
        if (result.status() != Status.NORMAL) {
            return List.of(result.status() + " " + result.getMessages());
        }
        var faults = new ArrayList<>(result.grading().failureMessages);
        if (result.getStateKeys().size() < 2) {
            faults.add("only one outcome was seen, so the actors did not race");
        }
        if (result.getName().equals(CONTROL) && result.getCount(REORDERED) == 0) {
            faults.add("no load was seen to pass a store, so the actors did not run at the same time");
        }
        Tier first = tier(result, "first"), second = tier(result, "second");
        if (first != mode.first || second != mode.second) {
            faults.add("the actors reached the tiers " + first + " and " + second);
        }
        return faults;
    }

    /** Finds in the output of -Xjit:verbose how far an actor was compiled, by itself or inside the loop that jcstress calls it from. */
    static Tier tier(TestResult result, String actor) {
        var config = result.getConfig();
        var compiled = Pattern.compile("^jit: \\d+ (%s\\.%s|%s\\$\\w+\\.jcstress_stride_%2$s)\\(\\S+( optimized)?:".formatted(
                Pattern.quote(config.binaryName.replace('.', '/')), actor, Pattern.quote(config.generatedRunnerName.replace('.', '/'))));
        return result.getVmErr().stream().map(compiled::matcher).filter(line -> line.find())
                .map(line -> line.group(2) == null ? Tier.BASELINE : Tier.OPTIMIZED).max(Comparator.naturalOrder()).orElse(Tier.INTERPRETED);
    }

    static Map<String, Long> counts(TestResult result) {
        var counts = new TreeMap<String, Long>();
        result.getStateKeys().forEach(outcome -> counts.put("(" + outcome + ")", result.getCount(outcome)));
        return counts;
    }

    static Map<String, TestResult> read(Path directory) throws Exception {
        var all = new InProcessCollector();
        try (var files = Files.newDirectoryStream(directory, "jcstress-results-*.bin.gz")) {
            for (Path file : files) {
                var reader = new DiskReadCollector(file.toString(), all);
                reader.dump();
                reader.close();
            }
        }
        var results = new HashMap<String, TestResult>();
        ReportUtils.mergedByName(all.getTestResults()).forEach(result -> results.put(result.getName(), result));
        return results;
    }
}
