import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.instrument.ClassDefinition;
import java.lang.reflect.Method;
import java.util.*;

/** How far -XX:+EnableExtendedHCR reaches into the JDK. */
public class CoreClasses {
    static final String REFUSED = "UnsupportedOperationException";

    static String change(Class<?> c, ClassTransform how) throws Exception {
        ClassModel original = ClassFile.of().parse(c.getResourceAsStream(c.getSimpleName() + ".class").readAllBytes());
        Swap.instrumentation.redefineClasses(new ClassDefinition(c, ClassFile.of().transformClass(original, how)));
        return "accepted";
    }

    public static void main(String[] args) throws Exception {
        ClassTransform gain = ClassTransform.endHandler(c -> c
            .withField("gained", ConstantDescs.CD_Object, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC | ClassFile.ACC_FINAL)
            .withMethodBody("seven", MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_PUBLIC, code -> code.bipush(7).ireturn()));
        for (var subject : Map.of(Random.class, new java.security.SecureRandom(), Cloneable.class, new int[0]).entrySet()) {
            Class<?> c = subject.getKey();
            change(c, gain);
            Method seven = c.getMethod("seven");
            Swap.expect(c.getName(), "7 null accepted NoSuchMethodError", () -> seven.invoke(subject.getValue()), () -> c.getField("gained").get(null),
                () -> change(c, ClassTransform.ACCEPT_ALL), () -> seven.invoke(subject.getValue()));
        }
        Swap.expect("refusals", String.join(" ", REFUSED, REFUSED, REFUSED), () -> change(Object.class, gain),
            () -> change(Random.class, ClassTransform.endHandler(c -> c.withField("own", ConstantDescs.CD_int, 0))),
            () -> change(Random.class, ClassTransform.dropping(e -> e instanceof MethodModel m && m.methodName().equalsString("nextBoolean"))));
        System.out.println("all is as expected");
    }
}
