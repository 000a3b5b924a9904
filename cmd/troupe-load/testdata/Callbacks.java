import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntConsumer;

/** Has C call callbacks that share a method, or a name. It takes Program's library. */
public class Callbacks {
    interface Tick { void apply(int x); }

    abstract static class Base implements IntConsumer { public void accept(int x) {} }
    static class Left extends Base {}
    static class Right extends Base {}
    record Logged(IntConsumer inner) implements IntConsumer { public void accept(int x) { inner.accept(x); } }

    static void first(int x) {}
    static void second(int x) {}
    static void overloaded(int x) {}
    static void overloaded(long x) {}
    static void dispatch(IntConsumer to, int x) { to.accept(x); }

    static final MethodType TYPE = MethodType.methodType(void.class, int.class);

    static void fire(IntConsumer listener, MethodHandle target) {
        Program.fire(listener, Linker.nativeLinker().upcallStub(target, FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT), Arena.global()).address());
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        System.load(args[0]);
        var lookup = MethodHandles.lookup();
        var apply = lookup.findVirtual(Tick.class, "apply", TYPE);
        var accept = lookup.findVirtual(IntConsumer.class, "accept", TYPE);
        var dispatch = lookup.findStatic(Callbacks.class, "dispatch", TYPE.insertParameterTypes(0, IntConsumer.class));
        for (int round = 0; round < 2; round++) {
            fire(Callbacks::first, apply.bindTo((Tick) Callbacks::first));
            fire(Callbacks::second, apply.bindTo((Tick) Callbacks::second));
            fire(new Left(), accept.bindTo(new Left()));
            fire(new Right(), accept.bindTo(new Right()));
            fire(new Logged(new Left()), lookup.findStatic(Callbacks.class, "overloaded", TYPE));
            fire(new Logged(new Right()), lookup.findStatic(Callbacks.class, "overloaded", TYPE.changeParameterType(0, long.class)).asType(TYPE));
            fire(new Logged(Callbacks::first), dispatch.bindTo(new Left()));
            fire(new Logged(Callbacks::second), dispatch.bindTo(new Right()));
        }
    }
}
