import java.lang.foreign.*;
import java.lang.invoke.*;

/** Crashes in the way that its argument names. The tests find lines by the comments on them. */
public class Crash {
    static final sun.misc.Unsafe UNSAFE = unsafe();

    static native void fault(int how);

    static native void callBack();

    static void calledBack() {
        fault(0); // called back
    }

    static int peek(long address) {
        return UNSAFE.getInt(address); // peek
    }

    static int sum(long[] addresses) {
        int sum = 0;
        for (long address : addresses) {
            sum += peek(address); // sum
        }
        return sum;
    }

    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    public static void main(String[] args) throws Throwable {
        System.load(args[1]);
        switch (args[0]) {
            case "unsafe" -> {
                long[] addresses = {UNSAFE.allocateMemory(4)};
                for (int i = 0; i < 100; i++) sum(addresses);
                addresses[0] = 16;
                sum(addresses); // unsafe
            }
            case "downcall" -> {
                Linker linker = Linker.nativeLinker();
                MethodHandle strlen = linker.downcallHandle(linker.defaultLookup().findOrThrow("strlen"), FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG));
                long length = (long) strlen.invokeExact(16L); // downcall
            }
            case "callback" -> callBack(); // callback
            case "null" -> {
                for (int i = 0; i < 100; i++) length("text");
                System.out.println(length(null));
            }
            case "told" -> {
                System.out.println("ready");
                fault(System.in.read() - '0');
            }
            default -> fault(Integer.parseInt(args[0])); // fault
        }
    }

    static sun.misc.Unsafe unsafe() {
        try {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
