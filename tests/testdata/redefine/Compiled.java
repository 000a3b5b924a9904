import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.instrument.ClassDefinition;

/** What a redefinition does to compiled code. It writes between the lines of -Xjit:verbose. */
public class Compiled {
    static int intrinsics(int laps) {
        int sum = 0;
        for (int i = 0; i < laps; i++) sum += (int) Math.sqrt(i) + Math.abs(i) + Long.bitCount(i);
        return sum;
    }

    /** Makes the methods of that name return -1. */
    static void spoil(Class<?> c, String... methods) throws Exception {
        ClassModel model = ClassFile.of().parse(c.getResourceAsStream(c.getSimpleName() + ".class").readAllBytes());
        Swap.instrumentation.redefineClasses(new ClassDefinition(c, ClassFile.of().transformClass(model, (type, element) -> {
            if (element instanceof MethodModel m && java.util.List.of(methods).contains(m.methodName().stringValue() + m.methodType())) {
                type.withMethodBody(m.methodName(), m.methodType(), m.flags().flagsMask(), code -> {
                    if (m.methodTypeSymbol().returnType().equals(ConstantDescs.CD_double)) code.loadConstant(-1.0).dreturn();
                    else code.iconst_m1().ireturn();
                });
            } else type.with(element);
        })));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 400; i++) Bodies.small((int) Bodies.steady(500));
        System.err.println("swapping");
        System.out.println(Bodies.lines(() -> Swap.to(2, Bodies.class)));
        for (int i = 0; i < 400; i++) Bodies.small((int) Bodies.steady(500));
        System.err.println("swapped");

        for (int i = 0; i < 100; i++) intrinsics(1000);
        spoil(Math.class, "sqrt(D)D", "abs(I)I");
        spoil(Long.class, "bitCount(J)I");
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += intrinsics(1000);
        System.out.println("intrinsics " + sum);
        Runtime.getRuntime().halt(0); // the JDK can no longer count
    }
}
