// stress: 600
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** Object.clone and checked array copies, once they are hot. */
public class Cloning {
    static final AtomicInteger FINALIZED = new AtomicInteger();

    static class Plain {
        long wide = 1L << 40;
        Object held = "held";
        byte last = 7;

        Object copy() {
            try {
                return super.clone();
            } catch (CloneNotSupportedException e) {
                return "refused";
            }
        }

        @Override public String toString() { return wide + " " + held + " " + last; }
    }

    static class Copyable extends Plain implements Cloneable {}

    static class Mortal extends Copyable {
        @SuppressWarnings("removal")
        @Override protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    static String narrow(Object... values) {
        String[] strings = new String[values.length];
        try {
            System.arraycopy(values, 0, strings, 0, values.length);
        } catch (ArrayStoreException e) {
            return "stopped at " + Arrays.toString(strings);
        }
        return Arrays.toString(strings.clone());
    }

    static boolean cleared(WeakReference<Object> reference) {
        reference.clear();
        return reference.refersTo(null);
    }

    public static void main(String[] args) throws Exception {
        Plain original = new Copyable();
        for (int i = 0; i < 5_000; i++) {
            original.copy();
            narrow("a", null);
            cleared(new WeakReference<>(original));
        }
        synchronized (original) {
            Object copy = original.copy();
            System.out.println(copy + " " + Thread.holdsLock(copy) + " " + new Plain().copy());
        }
        System.out.println(narrow() + " " + narrow("a", null, "b") + " " + narrow("a", 1, "b"));
        System.out.println(cleared(new WeakReference<>(original)));

        new Mortal().copy();
        for (int i = 0; i < 500 && FINALIZED.get() < 2; i++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("finalized " + FINALIZED.get());
    }
}
