package troupeload;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The method under test and its companions, which the constructor finds and checks without running any of them. */
final class Target {
    private final Class<?> holder;
    final Method method;

    /** Each of these may be null. At most one of the checks is set. */
    final Method setup, teardown, callCheck, finalCheck;

    /** What makes the receiver: the setup, a constructor, or null if every method is static. */
    private final Executable maker;

    /** The one object that all instance methods are called on, once it is set up. */
    Object receiver;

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
            maker = isStatic(method) && isStatic(setup) && isStatic(teardown) && isStatic(check) ? null : findMaker();
        } catch (ClassNotFoundException e) {
            throw misuse("the class " + name + " is not on the class path");
        } catch (LinkageError e) {
            throw misuse("the class " + name + " cannot be loaded: " + e);
        }
    }

    /** Returns the kinds of the parameters, that of the result, and the forms of the method and of each call's check. */
    String describe() throws Main.Stop {
        var kinds = new StringBuilder();
        for (Class<?> type : method.getParameterTypes()) {
            kinds.append(kindOf(type));
        }
        return kinds + ":" + kindOf(method.getReturnType()) + ":" + formOf(method) + ":" + formOf(callCheck);
    }

    private static String formOf(Method m) {
        return m == null ? "none" : isStatic(m) ? "static" : "instance";
    }

    /** Returns whether a method, which may be null, needs no receiver. */
    static boolean isStatic(Method m) {
        return m == null || Modifier.isStatic(m.getModifiers());
    }

    void setUp() throws Main.Stop {
        initialize();
        if (maker != null && (receiver = call(maker)) == null) {
            throw new Main.Stop("threw", maker.getName() + " returned null, and so there is no object to call");
        }
        if (maker != setup) {
            call(setup);
        }
    }

    boolean passes(long calls) throws Main.Stop {
        return finalCheck == null || (boolean) (finalCheck.getParameterCount() == 0 ? call(finalCheck) : call(finalCheck, calls));
    }

    void tearDown() throws Main.Stop {
        call(teardown);
    }

    private Object call(Executable code, Object... args) throws Main.Stop {
        try {
            return code instanceof Method m ? m.invoke(receiver, args) : code instanceof Constructor<?> c ? c.newInstance() : null;
        } catch (InvocationTargetException e) {
            e.getCause().printStackTrace();
            throw new Main.Stop("threw", (code instanceof Method ? "" : "the constructor of ") + code.getName() + " threw " + e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError("the constructor has checked that each can be called", e);
        }
    }

    /** Runs the class's initializer here, so that no measured call does. */
    private void initialize() throws Main.Stop {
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
        if (type == String.class || type == byte[].class) {
            return type == String.class ? "T" : "A";
        }
        throw misuse(method.getName() + " uses " + type.getTypeName() + ", but a target may use only primitives, String, byte[], MemorySegment and ByteBuffer");
    }

    private Executable findMaker() throws Main.Stop {
        if (setup != null && isStatic(setup) && holder.isAssignableFrom(setup.getReturnType())) {
            return setup;
        }
        for (Constructor<?> c : holder.getDeclaredConstructors()) {
            if (c.getParameterCount() == 0 && !Modifier.isAbstract(holder.getModifiers()) && c.trySetAccessible()) {
                return c;
            }
        }
        throw misuse("an instance method needs an object: give " + holder.getName()
                + " a constructor without parameters, or name with --setup a static method that returns one");
    }

    private Method find(String setting) throws Main.Stop {
        String name = Main.setting(setting);
        if (name.isEmpty()) {
            return null;
        }
        List<Method> found = new ArrayList<>();
        for (Method m : holder.getDeclaredMethods()) {
            if (isStatic(m) && isNamed(m, name)) {
                found.add(m);
            }
        }
        if (found.isEmpty()) {
            for (Class<?> c = holder; c != null && c != Object.class; c = c.getSuperclass()) {
                addNamed(c.getDeclaredMethods(), name, found);
            }
            addNamed(holder.getMethods(), name, found); // those of its interfaces
        }
        if (found.isEmpty()) {
            throw misuse(holder.getName() + " has no static method named " + name + ", and no instance method");
        }
        if (found.size() > 1) {
            List<String> choices = new ArrayList<>();
            for (Method m : found) {
                choices.add(signature(m, false));
            }
            choices.sort(null);
            throw misuse(holder.getName() + " has more than one method named " + name + ": choose from " + String.join(", ", choices));
        }
        if (!found.getFirst().trySetAccessible()) {
            throw misuse(holder.getName() + "." + name + " is not accessible outside its module");
        }
        return found.getFirst();
    }

    /** Adds the methods with a name, except those that one found earlier overrides. */
    private static void addNamed(Method[] methods, String name, List<Method> found) {
        List<Method> earlier = List.copyOf(found);
        for (Method m : methods) {
            boolean wanted = isNamed(m, name) && !m.isBridge() && m.getDeclaringClass() != Object.class;
            for (Method other : earlier) {
                wanted = wanted && !overrides(other, m);
            }
            if (wanted) {
                found.add(m);
            }
        }
    }

    /** Allows for narrower parameters, which a generic method's overrider has. */
    private static boolean overrides(Method m, Method inherited) {
        Class<?>[] own = m.getParameterTypes(), theirs = inherited.getParameterTypes();
        boolean fits = own.length == theirs.length;
        for (int i = 0; fits && i < own.length; i++) {
            fits = theirs[i].isAssignableFrom(own[i]);
        }
        return fits;
    }

    private static boolean isNamed(Method m, String name) {
        if (!name.startsWith(m.getName() + "(")) {
            return m.getName().equals(name);
        }
        String compact = name.replace(", ", ",");
        return signature(m, false).equals(compact) || signature(m, true).equals(compact);
    }

    private static String signature(Method m, boolean qualified) {
        var types = new StringJoiner(",", m.getName() + "(", ")");
        for (Class<?> type : m.getParameterTypes()) {
            types.add(qualified ? type.getTypeName() : type.getSimpleName());
        }
        return types.toString();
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
