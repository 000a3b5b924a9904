import static java.lang.constant.ConstantDescs.*;

import java.io.*;
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

/** Lambdas look and behave as the JDK's do, whoever makes their classes: javac's, and those of random call sites, right or wrong. */
public class LambdaSites implements Serializable {
    public interface Any {}
    public interface Marker {}
    public interface Stored extends Serializable {}
    public sealed interface Closed permits Only {}
    public record Only() implements Closed {}
    interface Left { Object get(); }
    interface Right { String get(); }
    interface Both extends Left, Right {}
    interface Failing { int BAD = Integer.parseInt("x"); void run(); default void other() {} }

    static class $Lambda { String text = "a real class with the name of a lambda's"; }

    static final Class<?>[] TYPES = {int.class, long.class, char.class, boolean.class, double.class, Integer.class, Long.class, Character.class,
        Number.class, Object.class, String.class, CharSequence.class, int[].class};

    static final DirectMethodHandleDesc METAFACTORY =
        ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.LambdaMetafactory"), "metafactory", CD_CallSite, CD_MethodType, CD_MethodHandle, CD_MethodType);

    static Object sample(Class<?> type) {
        if (type == int.class || type == Integer.class || type == Number.class) return 7;
        if (type == long.class || type == Long.class) return 1L << 40;
        if (type == char.class || type == Character.class) return 'c';
        if (type == boolean.class || type == Boolean.class) return true;
        if (type == double.class || type == Double.class) return 2.5;
        return type == int[].class ? null : "text";
    }

    static String describe(Object lambda) throws Exception {
        Class<?> c = lambda.getClass();
        var parts = new TreeSet<String>();
        for (Method m : c.getDeclaredMethods()) parts.add(m.getModifiers() + " " + m.getName() + MethodType.methodType(m.getReturnType(), m.getParameterTypes()));
        for (Constructor<?> m : c.getDeclaredConstructors()) parts.add(m.getModifiers() + " new" + Arrays.toString(m.getParameterTypes()));
        for (Field f : c.getDeclaredFields()) parts.add(f.getModifiers() + " " + f.getName() + " " + f.getType());
        if (parts.stream().anyMatch(part -> part.contains("writeReplace"))) {
            Method replace = c.getDeclaredMethod("writeReplace");
            replace.setAccessible(true);
            var form = (SerializedLambda) replace.invoke(lambda);
            parts.add(form + (form.getCapturedArgCount() > 0 ? " " + form.getCapturedArg(0) : ""));
        }
        return c.getName().replaceAll("/.*", "") + " " + c.getModifiers() + " " + c.isHidden() + " " + c.getNestHost().getName() + " "
            + (c.getProtectionDomain() == LambdaSites.class.getProtectionDomain()) + Arrays.toString(c.getInterfaces()) + parts;
    }

    @Override public String toString() { return "sites"; }

    private String secret(long n) { return "secret " + n; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    void fromJavac() throws Exception {
        long wide = 3;
        byte small = 4;
        Supplier<Runnable> same = () -> () -> {};
        Function<String, Integer> length = String::length;
        Function<Long, String> secret = (Function<Long, String> & Serializable) this::secret;
        ToIntFunction<Integer> unboxing = (ToIntFunction<Integer> & Marker & Serializable) n -> n + small + (int) wide;
        Function<String, StringBuilder> making = (Function<String, StringBuilder> & Serializable) StringBuilder::new;
        Function<List<String>, Object> first = (Function<List<String>, Object> & Serializable) List::getFirst;
        Both both = () -> "both";
        for (Object lambda : List.of(same, length, secret, unboxing, making, first, both)) System.out.println(describe(lambda));
        System.out.println((same.get() == same.get()) + " " + length.apply("four") + secret.apply(5L) + unboxing.applyAsInt(1) + making.apply("made") + ((Left) both).get());
        var bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(unboxing);
        System.out.println(((ToIntFunction<Integer>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).applyAsInt(10));
        for (Object argument : new Object[] {1, null})
            try { ((Function) length).apply(argument); } catch (RuntimeException e) { System.out.println(e + " in " + e.getStackTrace()[0].getMethodName()); }
        try {
            Function<$Lambda, String> read = real -> real.text;
            System.out.println(((Function) read).apply(read));
        } catch (ClassCastException | InternalError e) { System.out.println("a lambda is not that class"); }
        try { Failing failing = () -> {}; } catch (Error e) { System.out.println(e.getClass() + " " + e.getCause().getClass()); }
    }

    final Random random = new Random(1);

    Class<?> any() { return TYPES[random.nextInt(TYPES.length)]; }

    /** Mostly a type that can stand for the given one. */
    Class<?> near(Class<?> type) {
        return switch (random.nextInt(12)) {
            case 0 -> any();
            case 1 -> Object.class;
            case 2 -> type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : MethodType.methodType(type).unwrap().returnType();
            default -> type;
        };
    }

    MethodType near(MethodType type) {
        return MethodType.methodType(near(type.returnType()), type.parameterList().stream().<Class<?>>map(this::near).toList());
    }

    static MethodTypeDesc desc(MethodType type) { return type.describeConstable().get(); }

    /** Tries one site, whose target returns its last argument, or nothing. */
    String randomSite(int number) throws Throwable {
        Class<?> passed = any(), face = List.of(Any.class, Any.class, Any.class, Any.class, Any.class, Stored.class, Closed.class, Object.class).get(random.nextInt(8));
        List<Class<?>> captured = random.nextBoolean() ? List.of() : List.of(any());
        MethodType own = MethodType.methodType(random.nextInt(6) == 0 ? void.class : passed, passed), target = own.insertParameterTypes(0, captured);
        MethodType dynamic = near(own), method = near(dynamic), factory = near(MethodType.methodType(face, captured)).changeReturnType(face);
        ClassDesc self = ClassDesc.of("Site" + number);
        var arguments = new ArrayList<ConstantDesc>(List.of(desc(method), MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, self, "target", desc(target)), desc(dynamic)));
        boolean extended = random.nextInt(3) == 0;
        if (extended) arguments.addAll(List.of(6 + random.nextInt(2), 1, Marker.class.describeConstable().get(), 1, desc(near(method.generic()))));
        var bootstrap = extended ? ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.LambdaMetafactory"), "altMetafactory", CD_CallSite, CD_Object.arrayType()) : METAFACTORY;
        byte[] bytes = ClassFile.of().build(self, c -> {
            c.withMethodBody("target", desc(target), ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC,
                code -> code.loadLocal(TypeKind.from(passed), code.parameterSlot(captured.size())).return_(TypeKind.from(own.returnType())));
            c.withMethodBody("make", desc(factory), ClassFile.ACC_STATIC, code -> {
                if (!captured.isEmpty()) code.loadLocal(TypeKind.from(factory.parameterType(0)), 0);
                code.invokedynamic(DynamicCallSiteDesc.of(bootstrap, "call", desc(factory), arguments.toArray(ConstantDesc[]::new))).areturn();
            });
        });
        String outcome = factory + " " + method + " " + dynamic + " " + target + ": ";
        try {
            Object lambda = MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("make", factory.parameterArray())
                .invoke(null, factory.parameterList().stream().map(LambdaSites::sample).toArray());
            outcome += describe(lambda) + " ";
            MethodHandle call = MethodHandles.privateLookupIn(lambda.getClass(), MethodHandles.lookup()).findVirtual(lambda.getClass(), "call", method);
            return outcome + call.invoke(lambda, sample((number % 4 == 0 ? method : dynamic).parameterType(0)));
        } catch (ClassCastException | NullPointerException e) {
            return outcome + e.getClass();
        } catch (InvocationTargetException e) {
            return outcome + e.getCause().getClass();
        }
    }

    /** A reference to a class that cannot be verified fails where it is made, and not where it is called. */
    static void unverifiable() throws Exception {
        ClassDesc broken = ClassDesc.of("Broken"), runnable = Runnable.class.describeConstable().get();
        MethodHandles.lookup().defineClass(ClassFile.of().build(ClassDesc.of("Referrer"), c -> c.withMethodBody("make", MTD_void, ClassFile.ACC_STATIC,
            code -> code.invokedynamic(DynamicCallSiteDesc.of(METAFACTORY, "run", MethodTypeDesc.of(runnable),
                MTD_void, MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, broken, "run", MTD_void), MTD_void)).return_())));
        byte[] bytes = ClassFile.of().build(broken, c -> c.withMethodBody("run", MTD_void, ClassFile.ACC_STATIC, code -> code.iconst_0().ireturn()));
        try { MethodHandles.lookup().defineClass(bytes); } catch (VerifyError e) { System.out.println("defined, but not linked"); }
        try { Class.forName("Referrer").getDeclaredMethod("make").invoke(null); } catch (InvocationTargetException e) { System.out.println(e.getCause() instanceof LinkageError); }
    }

    public static void main(String[] args) throws Throwable {
        var sites = new LambdaSites();
        sites.fromJavac();
        unverifiable();
        for (int i = 0; i < Integer.getInteger("sites", 300); i++) System.out.println(sites.randomSite(i));
    }
}
