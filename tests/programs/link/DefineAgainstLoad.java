import java.util.concurrent.CountDownLatch;

/** One thread defines a class while another, which holds the loader's monitor, is about to. */
public class DefineAgainstLoad {
    public static class Base {}
    public static class Derived extends Base {}

    static class Serial extends ClassLoader {
        Serial() { super(null); }

        @Override protected Class<?> findClass(String name) {
            try (var in = DefineAgainstLoad.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    static boolean isDefining(Thread thread) {
        for (StackTraceElement frame : thread.getStackTrace()) if (frame.getMethodName().equals("defineClass1")) return true;
        return false;
    }

    public static void main(String[] args) throws Exception {
        var loader = new Serial();
        var ready = new CountDownLatch(1);
        Thread rival = new Thread(() -> {
            try {
                ready.countDown();
                System.out.println("rival defined " + loader.findClass("DefineAgainstLoad$Derived"));
            } catch (LinkageError e) {
                System.out.println("rival got " + e.getClass().getName());
            }
        });
        synchronized (loader) {
            rival.start();
            ready.await();
            while (!isDefining(rival) || rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            System.out.println("loaded " + loader.loadClass("DefineAgainstLoad$Derived").getName());
        }
        rival.join();
    }
}
