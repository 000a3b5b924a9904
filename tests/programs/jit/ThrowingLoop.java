// A compiled loop that is closed by an exception handler still stops for the collector.
// stress: 20000
import module java.base;
import java.lang.classfile.Label;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class ThrowingLoop {
    static final ClassDesc SELF = ClassDesc.of("ThrowingLoop");
    static final RuntimeException AGAIN = new RuntimeException();
    static volatile int limit, turns;

    static boolean done() { return ++turns > limit; }

    /** The cycle has no backward jump: its handler comes first, and falls into the code that throws. */
    static MethodHandle throwingLoop() throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Made"), c -> c.withMethodBody("spin", MTD_void, ACC_STATIC, b -> {
            Label handler = b.newLabel(), top = b.newLabel(), end = b.newLabel();
            b.goto_(top).labelBinding(handler).pop().labelBinding(top)
                    .invokestatic(SELF, "done", MethodTypeDesc.of(CD_boolean)).ifne(end)
                    .getstatic(SELF, "AGAIN", ClassDesc.of("java.lang.RuntimeException")).athrow()
                    .labelBinding(end).return_().exceptionCatchAll(top, end, handler);
        }));
        var lookup = MethodHandles.lookup().defineHiddenClass(bytes, true);
        return lookup.findStatic(lookup.lookupClass(), "spin", MethodType.methodType(void.class));
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle spin = throwingLoop();
        for (int i = 0; i < 300; i++) {
            limit = turns + 3;
            spin.invokeExact();
        }
        limit = Integer.MAX_VALUE;
        Thread.ofPlatform().start(() -> {
            while (turns < 20_000) Thread.yield();
            System.gc();
            limit = 0;
        });
        spin.invokeExact();
        System.out.println("stopped");
    }
}
