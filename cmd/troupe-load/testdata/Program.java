import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.util.function.IntConsumer;

/** Takes its library, and how it is to end. */
public class Program implements IntConsumer {
    /** Has each of three threads call the listener, and then the stub, with 0 to 99. */
    static native void fire(IntConsumer listener, long stub);

    static native void die();

    @Override
    public void accept(int x) {
        if (ending.equals("jni-throws") && x == 7) {
            throw new IllegalStateException();
        }
    }

    static void onEvent(String prefix, int x) {
        if (ending.equals("ffm-throws") && x == 7) {
            throw new IllegalStateException();
        }
    }

    static String ending;

    public static void main(String[] args) throws ReflectiveOperationException {
        System.load(args[0]);
        ending = args[1];
        var type = FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT);
        var method = MethodHandles.lookup().findStatic(Program.class, "onEvent", type.toMethodType().insertParameterTypes(0, String.class));
        var stub = Linker.nativeLinker().upcallStub(method.bindTo("adapted"), type, Arena.global());
        if (!ending.equals("idle")) {
            fire(new Program(), stub.address());
        }
        switch (ending) {
            case "exit" -> System.exit(-1);
            case "die" -> die();
            default -> {}
        }
    }
}
