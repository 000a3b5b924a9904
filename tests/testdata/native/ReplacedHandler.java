public class ReplacedHandler {
    static native void ignoreBusErrors();

    public static void main(String[] args) {
        System.loadLibrary("subject");
        ignoreBusErrors();
    }
}
