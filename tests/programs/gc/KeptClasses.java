// flags: -Xnoclassgc -XX:+UseSerialGC
// stress: 2000
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;

/** Without class unloading, a class outlives every reference to it and to its loader. */
public class KeptClasses extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Kept"), c -> {});
        var named = new WeakReference<>(new KeptClasses().defineClass("Kept", bytes, 0, bytes.length));
        var hidden = new WeakReference<>(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        System.gc();
        System.gc();
        System.out.println(named.get() + " of " + named.get().getClassLoader().getClass() + ", " + hidden.get().isHidden());
    }
}
