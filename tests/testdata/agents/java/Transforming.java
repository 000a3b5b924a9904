import java.lang.classfile.*;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.security.ProtectionDomain;
import java.util.function.UnaryOperator;
import java.util.zip.Adler32;

class Greeting { static String text() { return "source"; } }

/** A Java agent, from -javaagent or from Launcher-Agent-Class. */
public class Transforming {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        System.out.println("premain " + options);
        instrumentation = given;
    }

    public static void agentmain(String options, Instrumentation given) {
        System.out.println("agentmain '" + options + "'");
        instrumentation = given;
    }

    record Changing(String name, UnaryOperator<byte[]> change) implements ClassFileTransformer {
        @Override public byte[] transform(ClassLoader loader, String loaded, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
            return name.equals(loaded) ? change.apply(bytes) : null;
        }
    }

    static byte[] marked(byte[] bytes, String mark) {
        return ClassFile.of().transformClass(ClassFile.of().parse(bytes), ClassTransform.transformingMethodBodies((code, e) -> {
            if (e instanceof ConstantInstruction c && c.constantValue() instanceof String s) code.ldc(s + mark); else code.with(e);
        }));
    }

    /** Gives a native method the prefix, and puts in its place a wrapper that adds to its result. */
    static byte[] wrapped(byte[] bytes) {
        ClassModel model = ClassFile.of().parse(bytes);
        return ClassFile.of().transformClass(model, (out, e) -> {
            if (!(e instanceof MethodModel m && m.methodName().equalsString("update") && (m.flags().flagsMask() & ClassFile.ACC_NATIVE) != 0)) {
                out.with(e);
                return;
            }
            MethodTypeDesc type = m.methodTypeSymbol();
            out.withMethod("wrapped$update", type, m.flags().flagsMask(), method -> {});
            out.withMethodBody("update", type, m.flags().flagsMask() & ~ClassFile.ACC_NATIVE,
                code -> code.iload(0).iload(1).invokestatic(model.thisClass().asSymbol(), "wrapped$update", type).sipush(1000).iadd().ireturn());
        });
    }

    public static void main(String[] args) throws Exception {
        byte[] source = Transforming.class.getResourceAsStream("Greeting.class").readAllBytes();
        var again = new Changing("Greeting", bytes -> marked(bytes, " again"));
        instrumentation.addTransformer(again, true);
        instrumentation.addTransformer(new Changing("Greeting", bytes -> marked(bytes, " once")));
        System.out.println(Greeting.text());
        instrumentation.retransformClasses(Greeting.class);
        System.out.println(Greeting.text());
        instrumentation.redefineClasses(new ClassDefinition(Greeting.class, marked(source, " redefined")));
        System.out.println(Greeting.text());
        try {
            instrumentation.redefineClasses(new ClassDefinition(Greeting.class, ClassFile.of().build(ClassDesc.of("Greeting"), c -> c.withFlags(ClassFile.ACC_SUPER))));
        } catch (UnsupportedOperationException e) {
            System.out.println(e.getMessage());
        }
        instrumentation.removeTransformer(again);
        instrumentation.retransformClasses(Greeting.class);
        System.out.println(Greeting.text());

        var wrapper = new Changing("java/util/zip/Adler32", Transforming::wrapped);
        instrumentation.addTransformer(wrapper);
        instrumentation.setNativeMethodPrefix(wrapper, "wrapped$");
        var sum = new Adler32();
        sum.update(1);
        System.out.println(sum.getValue());
    }
}
