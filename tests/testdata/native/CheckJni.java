/** Makes the mistake that its argument names. */
public class CheckJni {
    static { System.loadLibrary("subject"); }

    long wide;

    static native Object mistake(String which, Object any);
    static void thrower() { throw new IllegalStateException(); }
    static void takesString(String s) {}

    public static void main(String[] args) {
        mistake("keep", new CheckJni());
        mistake(args[0], args[0].equals("huge string") ? "\u0800".repeat(Integer.MAX_VALUE / 3 + 1) : new CheckJni());
        System.out.println("survived");
    }
}
