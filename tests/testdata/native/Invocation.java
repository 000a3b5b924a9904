/** A library that finds its VM through libjvm.so's exports, which it does not link against. */
public class Invocation {
    static { System.loadLibrary("subject"); }

    static native String describe();

    public static void main(String[] args) { System.out.println(describe()); }
}
