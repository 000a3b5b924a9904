// Calls with as many arguments as the JVM allows, where an appendix only just fits, or does not.
// stress: 20000
import module java.base;
import static java.lang.constant.ConstantDescs.*;

public class WidestCalls {
    static final ClassDesc SELF = ClassDesc.of("WidestCalls");

    static String ends(Object[] all) {
        System.gc();
        return all.length + " from " + all[0] + " to " + all[all.length - 1];
    }

    static MethodHandle collector(int count) throws ReflectiveOperationException {
        return MethodHandles.lookup().findStatic(WidestCalls.class, "ends", MethodType.methodType(String.class, Object[].class))
            .asCollector(Object[].class, count);
    }

    static CallSite link(MethodHandles.Lookup lookup, String name, MethodType type) throws ReflectiveOperationException {
        System.gc();
        return new ConstantCallSite(collector(type.parameterCount()));
    }

    static void call(String how, int count) throws Throwable {
        MethodTypeDesc type = MethodTypeDesc.of(CD_String, Collections.nCopies(count, CD_Object));
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Caller"), c -> c.withMethodBody(
            "call", MethodTypeDesc.of(CD_String, CD_MethodHandle), ClassFile.ACC_STATIC, code -> {
                if (!how.equals("indy")) code.aload(0);
                for (int i = 0; i < count; i++) code.loadConstant(1000 + i).invokestatic(CD_Integer, "valueOf", MethodTypeDesc.of(CD_Integer, CD_int));
                if (how.equals("indy")) code.invokedynamic(DynamicCallSiteDesc.of(ofCallsiteBootstrap(SELF, "link", CD_CallSite), type));
                else code.invokevirtual(CD_MethodHandle, how, type);
                code.areturn();
            }));
        MethodHandles.Lookup caller = MethodHandles.lookup().defineHiddenClass(bytes, true);
        MethodHandle call = caller.findStatic(caller.lookupClass(), "call", MethodType.methodType(String.class, MethodHandle.class));
        for (int round = 0; round < 2; round++) {
            try {
                System.out.println(how + " " + count + ": " + call.invoke(how.equals("indy") ? null : collector(count)));
            } catch (LinkageError | RuntimeException e) {
                System.out.println(how + " " + count + " fails: " + e.getClass());
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        for (int count = 253; count <= 254; count++) {
            call("invokeExact", count);
            call("invoke", count);
            call("indy", count);
        }
        call("indy", 255);
    }
}
