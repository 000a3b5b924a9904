// stress: 20000
// flags: -XX:+RelaxAccessControlCheck
// With that flag, old classes may use private members of their neighbours on the class path, and of no others.
import module java.base;

public class RelaxedAccess {
    static class Own extends ClassLoader {
        Class<?> define(byte[] b) { return defineClass(null, b, 0, b.length); }
    }

    public static void main(String[] args) throws Exception {
        for (int user : new int[] {51, 52}) {
            for (int owner : new int[] {51, 52}) attempt(user, owner);
        }
    }

    static void attempt(int user, int owner) throws Exception {
        ClassDesc target = ClassDesc.of("RelaxedOwner" + user + owner);
        byte[] owning = ClassFile.of().build(target, c -> c.withVersion(owner, 0)
                .withMethodBody("secret", ConstantDescs.MTD_void, ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC, CodeBuilder::return_));
        byte[] using = ClassFile.of().build(ClassDesc.of("RelaxedUser" + user + owner), c -> c.withVersion(user, 0).withFlags(ClassFile.ACC_PUBLIC)
                .withMethodBody("run", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                        m -> m.invokestatic(target, "secret", ConstantDescs.MTD_void).return_()));
        MethodHandles.lookup().defineClass(owning);
        Own own = new Own();
        own.define(owning);
        System.out.println(user + " uses " + owner + ": " + run(MethodHandles.lookup().defineClass(using)) + ", in another loader " + run(own.define(using)));
    }

    static String run(Class<?> user) throws Exception {
        try {
            user.getMethod("run").invoke(null);
            return "allowed";
        } catch (InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName();
        }
    }
}
