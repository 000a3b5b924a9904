import java.lang.ref.WeakReference;

/** Loaders that define nothing are freed long before they fill the heap, since each also costs memory outside it. */
public class Delegators {
    static ClassLoader delegate() throws Exception {
        ClassLoader loader = new ClassLoader() { };
        Class.forName("java.util.List", false, loader);
        return loader;
    }

    public static void main(String[] args) throws Exception {
        var first = new WeakReference<>(delegate());
        for (int i = 0; i < 20_000; i++) delegate();
        System.out.println("the first is freed: " + first.refersTo(null));
    }
}
