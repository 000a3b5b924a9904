import java.io.File;
import java.util.*;
import java.util.stream.IntStream;
import org.jacoco.core.tools.ExecFileLoader;

public class Covered {
    interface Shape { default String kind() { return "shape"; } }
    enum Size implements Shape { SMALL, LARGE, UNUSED }

    static String classify(int n) {
        switch (Size.values()[n % 2]) {
            case SMALL: return n > 1_000_000 ? "never" : "even";
            case LARGE: return Size.LARGE.kind();
            default: throw new AssertionError();
        }
    }

    static int parse(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            return -1;
        } finally {
            if (text.isEmpty()) System.out.println("empty");
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println(IntStream.range(0, 200_000).parallel().mapToObj(Covered::classify).filter(s -> s.length() == 4).count());
        Thread late = new Thread(() -> System.out.println(parse("x")));
        late.start();
    }
}

class Coverage {
    public static void main(String[] args) throws Exception {
        var loader = new ExecFileLoader();
        loader.load(new File(args[0]));
        var lines = new TreeSet<String>();
        for (var data : loader.getExecutionDataStore().getContents()) lines.add(data.getName() + " " + data.getId() + " " + Arrays.toString(data.getProbes()));
        if (lines.size() < 3) throw new AssertionError(lines);
        lines.forEach(System.out::println);
    }
}
