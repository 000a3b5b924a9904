/** Registers code for a native method of its own, and then for one of the JDK's. */
public class Rebind {
    static { System.loadLibrary("subject"); }

    static native void rebind(Class<?> type, String name);

    static native int own();

    public static void main(String[] args) {
        rebind(Rebind.class, "own");
        System.out.println(own());
        rebind(Runtime.class, "availableProcessors");
        System.out.println("rebound");
    }
}
