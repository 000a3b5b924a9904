// stress: 20000
// Code that javac no longer writes: old versions, jsr/ret, wide, swap, narrowing of stored values.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class OldBytecode {
    static void run(String label, int version, Consumer<CodeBuilder> body) {
        byte[] bytes = ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(cd("Old"), c -> c.withVersion(version, version == 45 ? 3 : 0).withFlags(ACC_PUBLIC)
                .withField("z", CD_boolean, ACC_STATIC).withField("b", CD_byte, ACC_STATIC).withField("b", CD_long, f -> f.withFlags(ACC_STATIC).with(ConstantValueAttribute.of(77L)))
                .withMethodBody("narrow", md("(I)B"), ACC_STATIC, b -> b.iload(0).ireturn())
                .withMethodBody("m", md("(I)I"), ACC_PUBLIC | ACC_STATIC, body));
        t(label + ", version " + version, () -> {
            Method m = new Definer().define(bytes).getMethod("m", int.class);
            int sum = 0;
            for (int i = 0; i < 20_000; i++) sum += (int) m.invoke(null, i);
            return List.of(m.invoke(null, 0), m.invoke(null, 258), sum);
        });
    }
    static CodeBuilder jsr(CodeBuilder b, Label to) { return b.with(DiscontinuedInstruction.JsrInstruction.of(to)); }
    static CodeBuilder ret(CodeBuilder b, int slot) { return b.with(DiscontinuedInstruction.RetInstruction.of(slot)); }
    public static void main(String[] args) {
        for (int version : new int[] {45, 49, 50, 51}) {
            run("two callers", version, b -> { Label s = b.newLabel(); ret(jsr(jsr(b, s), s).iload(0).ireturn().labelBinding(s).astore(1).iinc(0, 5), 1); });
            run("branch without frames", version, b -> b.iload(0).ifThenElse(x -> x.iconst_1().ireturn(), x -> x.iconst_2().ireturn()));
        }
        run("nested, wide ret", 48, b -> {
            Label outer = b.newLabel(), inner = b.newLabel();
            jsr(b, outer).iload(0).ireturn();
            ret(jsr(b.labelBinding(outer).astore(300), inner).iinc(0, 1000), 300);
            ret(b.labelBinding(inner).astore(2).iload(0).iconst_3().imul().istore(0), 2);
        });
        run("slot is int or reference across the subroutine", 48, b -> {
            Label s = b.newLabel();
            jsr(b.bipush(7).istore(1), s).iload(1).istore(0).ldc("four").astore(1);
            jsr(b, s).aload(1).invokevirtual(CD_String, "length", md("()I")).iload(0).iadd().ireturn();
            ret(b.labelBinding(s).astore(2).sipush(2000).newarray(TypeKind.LONG).pop(), 2);
        });
        run("finally", 46, b -> {
            Label from = b.newBoundLabel(), to = b.newLabel(), s = b.newLabel();
            jsr(b.sipush(1000).iload(0).idiv().istore(0), s).iload(0).ireturn();
            jsr(b.labelBinding(to).pop(), s).iload(0).ineg().ireturn();
            ret(b.labelBinding(s).astore(1).iinc(0, 1), 1).exceptionCatchAll(from, to, to);
        });
        run("swap and dup_x", 49, b -> b.iload(0).iconst_2().swap().iconst_3().dup_x2().dup2_x1().isub().imul().isub().dup_x1().ixor().isub().iadd().nop().ireturn());
        run("goto_w", 49, b -> { Label l = b.newLabel(); b.goto_w(l).iconst_0().ireturn().labelBinding(l).iload(0).ireturn(); });
        run("boolean field keeps one bit", 49, b -> b.iload(0).putstatic(cd("Old"), "z", CD_boolean).getstatic(cd("Old"), "z", CD_boolean).ireturn());
        run("boolean array keeps one bit", 49, b -> b.iconst_1().newarray(TypeKind.BOOLEAN).dup().iconst_0().iload(0).bastore().iconst_0().baload().ireturn());
        run("two fields, one name", 49, b -> b.iload(0).putstatic(cd("Old"), "b", CD_byte).getstatic(cd("Old"), "b", CD_byte).getstatic(cd("Old"), "b", CD_long).l2i().iadd().ireturn());
        run("ireturn narrows", 49, b -> b.iload(0).invokestatic(cd("Old"), "narrow", md("(I)B")).ireturn());
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
    }
    /** The exception's class, and its cause's where the cause is part of the contract. */
    static String names(Throwable e) {
        boolean wraps = e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError || e instanceof BootstrapMethodError
                || e instanceof ExecutionException || e instanceof UndeclaredThrowableException;
        return e.getClass().getName() + (wraps && e.getCause() != null ? " <- " + names(e.getCause()) : "");
    }
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static MethodTypeDesc md(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
