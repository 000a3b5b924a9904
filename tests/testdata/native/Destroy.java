/** A C thread that ends the VM with DestroyJavaVM. */
public class Destroy {
    static { System.loadLibrary("subject"); }

    /** Starts that thread, waits until it has attached, and returns what the same call gives under a Java frame. */
    static native int start();

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println("under a frame " + start());
        Thread.sleep(50); // time for a faulty VM to exit; a correct one passes whatever the length
        System.out.println("main ends");
    }
}
