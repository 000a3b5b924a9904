// A signature-polymorphic method cannot be called through reflection.
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

public class ReflectedPolymorphic {
    interface Call { void run() throws Throwable; }

    static String outcome(Call call) {
        try {
            call.run();
            return "returned";
        } catch (InvocationTargetException e) {
            return "wrapped " + e.getCause();
        } catch (Throwable t) {
            return t.toString();
        }
    }

    static void callAll(Class<?> type, Object handle) {
        Method[] methods = type.getMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        for (Method m : methods) {
            if (Modifier.isNative(m.getModifiers()) && m.isVarArgs()) {
                System.out.println(m.getName() + ": " + outcome(() -> m.invoke(handle, (Object) new Object[0])));
                System.out.println(m.getName() + " unreflected: " + outcome(() -> MethodHandles.lookup().unreflect(m).invokeWithArguments(handle)));
            }
        }
    }

    public static void main(String[] args) {
        callAll(MethodHandle.class, MethodHandles.zero(int.class));
        callAll(VarHandle.class, MethodHandles.arrayElementVarHandle(int[].class));
    }
}
