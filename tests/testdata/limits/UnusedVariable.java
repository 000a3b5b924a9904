import java.lang.ref.WeakReference;

/** Under -Xint a variable keeps its object alive until it is overwritten, though nothing reads it again. */
public class UnusedVariable {
    public static void main(String[] args) {
        Object held = new Object();
        var weak = new WeakReference<>(held);
        System.gc();
        System.out.print("kept " + !weak.refersTo(null));
        held = null;
        System.gc();
        System.out.println(", then freed " + weak.refersTo(null));
    }
}
