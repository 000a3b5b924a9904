import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import jdk.internal.access.SharedSecrets;

/** Defines a class with bad code in the way that the JDK defines its own, which only -Xverify:all checks. */
public class BadTrusted {
    public static void main(String[] args) {
        byte[] bytes = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("java.lang.Bad"), c ->
            c.withMethodBody("bad", MethodTypeDesc.of(ConstantDescs.CD_Object), ClassFile.ACC_STATIC, code -> code.iconst_1().areturn()));
        int hiddenWithAnnotations = 2 | 8;
        try {
            SharedSecrets.getJavaLangAccess().defineClass(null, Object.class, "java.lang.Bad", bytes, null, true, hiddenWithAnnotations, null);
            System.out.println("trusted");
        } catch (VerifyError e) {
            System.out.println("refused");
        }
    }
}
