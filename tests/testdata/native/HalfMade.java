// JNI on things that are not complete: a String that no constructor has run on, and a class that is being initialized.
public class HalfMade {
    static { System.loadLibrary("subject"); }

    static native String describeBareString();
    static native void remember(Class<?> slow);
    static native void callRemembered();

    static class Slow {
        static {
            remember(Slow.class);
            Thread other = new Thread(new Caller());
            other.start();
            try { other.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
        }
        static void hello() { System.out.println("called while its initializer waits"); }
    }

    static class Caller implements Runnable { public void run() { callRemembered(); } }

    public static void main(String[] args) {
        System.out.println(describeBareString());
        new Slow();
    }
}
