/** Methods that see null only once they are optimized, so that they take it as SIGSEGV. */
public class Faults {
    int value;

    public static int useField(Faults f) { return f.value; }
    public static int useLength(int[] a) { return a.length; }
    static void useInC(Faults f) { f.value++; }

    /** Calls useInC on a pthread that starts with every signal blocked, last with null, and counts the exceptions. */
    public static native int onMaskedThread(Faults f);
}
