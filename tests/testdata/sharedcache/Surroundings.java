import java.io.File;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** Prints what belongs to a run. The last line should differ from one run to the next. */
public class Surroundings {
    public static void main(String[] args) throws Exception {
        System.out.println(new TreeMap<>(System.getProperties()));
        System.out.println(List.of(args) + " " + System.getenv("PLACE") + " é" + System.lineSeparator());
        System.out.println(new File("x").getAbsolutePath() + " " + Path.of("x").toAbsolutePath());
        System.out.println(Charset.defaultCharset() + " " + System.out.charset() + " " + Locale.getDefault() + " " + TimeZone.getDefault().getID());
        System.out.println(Surroundings.class.getResource("Surroundings.class") + " " + Surroundings.class.desiredAssertionStatus());
        System.out.println(Thread.currentThread() + " " + new Thread() + " " + Thread.currentThread().getThreadGroup().getParent().activeCount());
        System.out.println(Thread.currentThread().getContextClassLoader() == ClassLoader.getSystemClassLoader());
        System.out.println(Runtime.getRuntime().maxMemory() + " " + (Integer.valueOf(500) == Integer.valueOf(500)));
        System.out.println(ModuleLayer.boot().modules().size() + " " + ServiceLoader.load(java.util.spi.ToolProvider.class).stream().count());
        try {
            var processors = ConcurrentHashMap.class.getDeclaredField("NCPU");
            processors.setAccessible(true);
            System.out.println(processors.get(null));
        } catch (RuntimeException closed) {
            System.out.println(closed.getClass());
        }
        System.out.print(new Random().nextLong() + "|" + new SecureRandom().nextLong() + "|" + Set.of("abcdefghijklmnopqrstuvwxyz".split("")));
    }
}
