import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;

/** Prints the offset of a @Contended field of its own, and of one of the JDK's. */
public class Padding {
    @Contended long hot;

    public static void main(String[] args) throws Exception {
        Unsafe unsafe = Unsafe.getUnsafe();
        Class<?> cell = Class.forName("java.util.concurrent.ConcurrentHashMap$CounterCell");
        System.out.println("own " + unsafe.objectFieldOffset(Padding.class, "hot") + ", JDK's " + unsafe.objectFieldOffset(cell, "value") + ".");
    }
}
