import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.util.*;
import java.util.function.IntUnaryOperator;

/**
 * Times the replacement of one method's body with 5,000 classes loaded, each of which has
 * run enough to be compiled. It prints the median and the mean in microseconds.
 */
public class ReplaceBenchmark extends ClassLoader {
    static final int CLASSES = 5000, WARM_UP = 100, TIMED = 400;
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] adder(String name, int addend) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(ClassFile.ACC_PUBLIC)
            .withInterfaceSymbols(IntUnaryOperator.class.describeConstable().get())
            .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC,
                code -> code.aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())
            .withMethodBody("applyAsInt", MethodTypeDesc.ofDescriptor("(I)I"), ClassFile.ACC_PUBLIC,
                code -> code.iload(1).loadConstant(addend).iadd().ireturn()));
    }

    static int run(IntUnaryOperator adder) {
        int sum = 0;
        for (int i = 0; i < 300; i++) sum = adder.applyAsInt(sum);
        return sum / 300;
    }

    public static void main(String[] args) throws Exception {
        var loader = new ReplaceBenchmark();
        var adders = new ArrayList<IntUnaryOperator>();
        for (int i = 0; i < CLASSES; i++) {
            byte[] bytes = adder("Adder" + i, i);
            adders.add((IntUnaryOperator) loader.defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance());
            run(adders.getLast());
        }
        IntUnaryOperator target = adders.get(CLASSES / 2);
        long[] nanos = new long[TIMED];
        for (int i = -WARM_UP; i < TIMED; i++) {
            var definition = new ClassDefinition(target.getClass(), adder(target.getClass().getName(), i));
            long start = System.nanoTime();
            instrumentation.redefineClasses(definition);
            nanos[Math.max(i, 0)] = System.nanoTime() - start;
            if (run(target) != i) throw new AssertionError("the old code still runs");
        }
        Arrays.sort(nanos);
        System.out.printf("median %d us, mean %.0f us%n", nanos[TIMED / 2] / 1000, Arrays.stream(nanos).average().getAsDouble() / 1000);
    }
}
