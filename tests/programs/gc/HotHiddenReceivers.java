// stress: 5000

import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;

// A hidden class is unloaded even though a hot call in a lasting class has met only it.
public class HotHiddenReceivers {
    public static class Plug implements IntUnaryOperator {
        public int applyAsInt(int x) { return x + 1; }
    }

    static int drive(IntUnaryOperator plug) {
        int sum = 0;
        for (int i = 0; i < 10; i++) sum += plug.applyAsInt(i);
        return sum;
    }

    static WeakReference<Class<?>> use() throws Exception {
        byte[] bytes = Plug.class.getResourceAsStream("HotHiddenReceivers$Plug.class").readAllBytes();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        var plug = (IntUnaryOperator) hidden.getConstructor().newInstance();
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += drive(plug);
        System.out.println(sum);
        return new WeakReference<>(hidden);
    }

    public static void main(String[] args) throws Exception {
        WeakReference<Class<?>> hidden = use();
        for (int tries = 0; tries < 100 && !hidden.refersTo(null); tries++) {
            Thread.sleep(50); // a compiler may be holding it
            System.gc();
        }
        System.out.println(hidden.refersTo(null));
    }
}
