// A catch type that is first resolved while the stack is full must still catch.
// stress: 2000
import java.io.InputStream;

public class CatchAfterOverflow {
    public static class Diver implements Runnable {
        static int dive(int depth) { return dive(depth + 1) + 1; }

        static void diveHolding(Object held, String text) { dive(0); }

        public void run() {
            int[] kept = {42};
            try {
                diveHolding(kept, "argument");
            } catch (Throwable e) {
                System.out.print("caught, with " + kept[0] + ": ");
                System.out.println(e);
            }
        }
    }

    /** Has resolved no name yet, and collects whenever it is asked for one. */
    static class Fresh extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            System.gc();
            return super.loadClass(name, resolve);
        }
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream("CatchAfterOverflow$Diver.class")) {
            ((Runnable) new Fresh().define(in.readAllBytes()).getConstructor().newInstance()).run();
        }
    }
}
