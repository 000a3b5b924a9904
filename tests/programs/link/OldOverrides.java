// stress: 20000
// A public method is hidden by a package-private one. Whether a class in another package then overrides it depends on its version.
import module java.base;

public class OldOverrides {
    static class Own extends ClassLoader {
        Class<?> define(String name, String superName, int version, int access) {
            ClassDesc superclass = ClassDesc.of(superName);
            byte[] b = ClassFile.of().build(ClassDesc.of(name), c -> c.withVersion(version, 0).withFlags(ClassFile.ACC_PUBLIC).withSuperclass(superclass)
                    .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC, m -> m.aload(0).invokespecial(superclass, "<init>", ConstantDescs.MTD_void).return_())
                    .withMethodBody("who", MethodTypeDesc.of(ConstantDescs.CD_String), access, m -> m.ldc(name).areturn()));
            return defineClass(name, b, 0, b.length);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int version : new int[] {50, 51}) {
            Own loader = new Own();
            Class<?> top = loader.define("p.Top", "java.lang.Object", 51, ClassFile.ACC_PUBLIC);
            loader.define("p.Middle", "p.Top", 51, 0);
            Class<?> bottom = loader.define("q.Bottom", "p.Middle", version, ClassFile.ACC_PUBLIC);
            System.out.println(version + ": " + top.getMethod("who").invoke(bottom.getConstructor().newInstance()));
        }
    }
}
