import java.util.*;
import java.util.logging.*;

public class Logged {
    static final ResourceBundle FRENCH = new ListResourceBundle() {
        @Override protected Object[][] getContents() { return new Object[][] {{"hello", "bonjour {0}"}}; }
        @Override public String getBaseBundleName() { return "French"; }
    };

    static int evaluations;

    static String evaluate() { return "evaluation " + ++evaluations; }

    static Exception failure() { return new IllegalStateException("outer", new java.io.IOException("inner")); }

    /** Needs only java.base. */
    public static class Platform {
        static final System.Logger LOG = System.getLogger("platform");

        public static void levels() {
            for (System.Logger.Level level : System.Logger.Level.values()) LOG.log(level, level.name());
        }

        public static void messages() {
            LOG.log(System.Logger.Level.INFO, "{0} has {1} caf\u00e9s", "Ann", 2);
            LOG.log(System.Logger.Level.INFO, "bad {0", 1);
            LOG.log(System.Logger.Level.INFO, (String) null);
            System.getLogger("platform", FRENCH).log(System.Logger.Level.INFO, "hello", "Bob");
        }

        public static void fail() { LOG.log(System.Logger.Level.ERROR, "failed", failure()); }

        public static int debug() {
            LOG.log(System.Logger.Level.DEBUG, Logged::evaluate);
            return evaluations;
        }

        public static void repeat(int times) {
            for (int i = 0; i < times; i++) LOG.log(System.Logger.Level.DEBUG, "number {0}", i);
        }
    }

    public static class Util {
        static final Logger LOG = Logger.getLogger("util");

        public static void levels() {
            for (Level level : List.of(Level.FINEST, Level.FINER, Level.FINE, Level.CONFIG, Level.INFO, Level.WARNING, Level.SEVERE)) {
                LOG.log(level, level.getName());
            }
        }

        public static void messages() {
            LOG.log(Level.INFO, "{0} has {1} caf\u00e9s", new Object[] {"Ann", 2});
            LOG.log(Level.INFO, "bad {0", 1);
            LOG.info((String) null);
            LOG.logrb(Level.INFO, FRENCH, "hello", "Bob");
        }

        public static void fail() { LOG.log(Level.SEVERE, "failed", failure()); }

        public static int debug() {
            LOG.fine(Logged::evaluate);
            return evaluations;
        }

        public static void failOnNewThread() throws InterruptedException { Thread.ofVirtual().start(Util::fail).join(); }

        /** Returns how many records a handler of its own gets. */
        public static int configured() throws Exception {
            String settings = "handlers=java.util.logging.ConsoleHandler\nquiet.level=SEVERE\nloud.level=ALL\n";
            LogManager.getLogManager().readConfiguration(new java.io.ByteArrayInputStream(settings.getBytes()));
            int[] count = {0};
            Logger loud = Logger.getLogger("loud.child");
            loud.addHandler(new StreamHandler() {
                @Override public void publish(LogRecord record) { count[0]++; }
            });
            loud.fine("only for Java");
            loud.info("for both");
            Logger.getLogger("quiet.child").warning("for nobody");
            Logger.getGlobal().fine("not enabled");
            Logger.getGlobal().info("global");
            return count[0];
        }

        public static void premain(String options) { LOG.fine("starts java.util.logging"); }
    }
}
