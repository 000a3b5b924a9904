package troupeload;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The method under test and its companions, found and checked without running any of them. */
final class Target {
    private final Class<?> holder;
    final Method method;

    /** Each of these may be null. At most one of the checks is set. */
    final Method setup, teardown, callCheck, finalCheck;

    Target() throws Main.Stop {
        String name = Main.setting("class");
        try {
            holder = Class.forName(name, false, ClassLoader.getSystemClassLoader());
            method = find("method");
            setup = withoutParameters(find("setup"));
            teardown = withoutParameters(find("teardown"));
            Method check = find("check");
            callCheck = check != null && checksEachCall(check) ? check : null;
            finalCheck = callCheck == null ? check : null;
        } catch (ClassNotFoundException e) {
            throw misuse("the class " + name + " is not on the class path");
        } catch (LinkageError e) {
            throw misuse("the class " + name + " cannot be loaded: " + e);
        }
    }

    /** Returns the kinds of the parameters, that of the result, and whether each call is checked. */
    String describe() throws Main.Stop {
        var kinds = new StringBuilder();
        for (Class<?> type : method.getParameterTypes()) {
            kinds.append(kindOf(type));
        }
        return kinds + ":" + kindOf(method.getReturnType()) + ":" + (callCheck != null);
    }

    /** Runs the class's initializer here, so that no measured call does. */
    void initialize() throws Main.Stop {
        try {
            Class.forName(holder.getName(), true, holder.getClassLoader());
        } catch (ClassNotFoundException | Error e) {
            e.printStackTrace();
            throw new Main.Stop("threw", "the initializer of " + holder.getName() + " threw " + (e.getCause() == null ? e : e.getCause()));
        }
    }

    private String kindOf(Class<?> type) throws Main.Stop {
        if (type.isPrimitive()) {
            return type.descriptorString();
        }
        if (type == MemorySegment.class || type == ByteBuffer.class) {
            return "P";
        }
        throw misuse(method.getName() + " uses " + type.getTypeName() + ", but C can pass only primitives, MemorySegment and ByteBuffer");
    }

    private Method find(String setting) throws Main.Stop {
        String name = Main.setting(setting);
        if (name.isEmpty()) {
            return null;
        }
        List<Method> found = new ArrayList<>();
        for (Method m : holder.getDeclaredMethods()) {
            if (m.getName().equals(name) && Modifier.isStatic(m.getModifiers())) {
                found.add(m);
            }
        }
        if (found.size() != 1) {
            throw misuse(holder.getName() + " has " + (found.isEmpty() ? "no" : "more than one") + " static method named " + name);
        }
        if (!found.getFirst().trySetAccessible()) {
            throw misuse(holder.getName() + "." + name + " is not accessible outside its module");
        }
        return found.getFirst();
    }

    private static Method withoutParameters(Method m) throws Main.Stop {
        if (m != null && m.getParameterCount() != 0) {
            throw misuse(m.getName() + " must take no parameters");
        }
        return m;
    }

    private boolean checksEachCall(Method check) throws Main.Stop {
        List<Class<?>> ofCall = new ArrayList<>(List.of(method.getParameterTypes()));
        if (method.getReturnType() != void.class) {
            ofCall.add(method.getReturnType());
        }
        List<Class<?>> given = List.of(check.getParameterTypes());
        boolean ofRun = given.isEmpty() || given.equals(List.of(long.class));
        if (check.getReturnType() != boolean.class || !ofRun && !given.equals(ofCall)) {
            throw misuse(check.getName() + " must return boolean, and take the target's arguments and result, or one long, or nothing");
        }
        return !given.isEmpty() && given.equals(ofCall);
    }

    private static Main.Stop misuse(String mistake) {
        return new Main.Stop("misuse", mistake);
    }
}
