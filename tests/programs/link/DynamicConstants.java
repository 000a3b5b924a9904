// stress: 20000
// Dynamic constants and call sites: lazy, resolved once, and failures are remembered (JVMS 5.4.3.6).
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class DynamicConstants {
    static int calls;
    public static Object constant(MethodHandles.Lookup l, String name, Class<?> type, Object... rest) throws Exception {
        calls++;
        return switch (name) { case "nil" -> null; case "checked" -> throw new IOException(); case "linkage" -> throw new NoSuchFieldError(); case "first" -> rest[0]; default -> Arrays.asList(rest); };
    }
    public static CallSite site(MethodHandles.Lookup l, String name, MethodType type) {
        calls++;
        return switch (name) { case "nil" -> null; case "mistyped" -> new ConstantCallSite(MethodHandles.zero(long.class)); default -> new ConstantCallSite(MethodHandles.constant(int.class, calls)); };
    }
    static final ClassDesc SELF = cd("DynamicConstants");
    static DynamicConstantDesc<?> condy(String name, ClassDesc type, ConstantDesc... rest) {
        return DynamicConstantDesc.ofNamed(ofConstantBootstrap(SELF, "constant", CD_Object, CD_Object.arrayType()), name, type, rest);
    }
    static CodeBuilder indy(CodeBuilder b, String name) { return b.invokedynamic(DynamicCallSiteDesc.of(ofCallsiteBootstrap(SELF, "site", CD_CallSite), name, md("()I"))); }
    static void twice(String label, ClassDesc type, Consumer<CodeBuilder> body) throws Throwable {
        calls = 0;
        Class<?> c = new Definer().define(gen("User", k -> k.withMethodBody("m", MethodTypeDesc.of(type), ACC_PUBLIC | ACC_STATIC, b -> { body.accept(b); b.return_(TypeKind.from(type)); })));
        Method m = c.getDeclaredMethods()[0];
        int before = calls;
        for (int i = 0; i < 2; i++) try { p(label, m.invoke(null)); } catch (InvocationTargetException e) { p(label, e.getCause().getClass()); }
        p("  bootstrap calls", before, calls);
    }
    static void ldc(String label, DynamicConstantDesc<?> c) throws Throwable { twice(label, c.constantType(), b -> b.ldc(c)); }
    public static void main(String[] args) throws Throwable {
        ldc("every kind of argument", condy("all", CD_List, 1, 2L, 3f, 4d, "s", CD_int.arrayType(), md("(IJ)V"), MethodHandleDesc.ofConstructor(CD_Object), condy("inner", CD_List, 5)));
        ldc("null", condy("nil", CD_String));
        ldc("null as int", condy("nil", CD_int));
        ldc("long", condy("first", CD_long, Long.MIN_VALUE));
        ldc("widened to double", condy("first", CD_double, 3));
        ldc("boolean", DynamicConstantDesc.ofNamed(BSM_EXPLICIT_CAST, "_", CD_boolean, 3));
        ldc("wrong type", condy("first", CD_String, 3));
        ldc("checked exception", condy("checked", CD_Object));
        ldc("linkage error", condy("linkage", CD_Object));
        Method failing = new Definer().define(gen("Failing", k -> k.withMethodBody("m", md("()V"), ACC_PUBLIC | ACC_STATIC, b -> b.ldc(condy("linkage", CD_Object)).return_()))).getDeclaredMethods()[0];
        for (int i = 0; i < 2; i++) try { failing.invoke(null); } catch (InvocationTargetException e) { p("a repeated failure names the constant", e.getCause().getMessage()); }
        twice("missing type", CD_Object, b -> b.ldc(condy("nil", cd("Missing"))));
        ldc("enum", DynamicConstantDesc.ofNamed(BSM_ENUM_CONSTANT, "SECONDS", cd("java.util.concurrent.TimeUnit")));
        twice("one entry, two uses", CD_boolean, b -> b.ldc(condy("x", CD_List)).ldc(condy("x", CD_List)).invokestatic(cd("java.util.Objects"), "equals", md("(Ljava/lang/Object;Ljava/lang/Object;)Z")));
        twice("one entry, two call sites", CD_int, b -> indy(indy(b, "n").bipush(10).imul(), "n").iadd());
        twice("null call site", CD_int, b -> indy(b, "nil"));
        twice("mistyped call site", CD_int, b -> indy(b, "mistyped"));
        twice("handle to a missing method", CD_Object, b -> b.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, SELF, "gone", MTD_void)));
        twice("type naming a missing class", CD_Object, b -> b.ldc(md("(LMissing;)V")));
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }
    static byte[] gen(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(cd(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static MethodTypeDesc md(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
