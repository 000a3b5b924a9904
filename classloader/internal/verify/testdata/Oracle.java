import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;

/**
 * Gives HotSpot's verification result for classes. A request is a command byte, a length and that many bytes;
 * the answer is one line. The commands are:
 * L, link these class bytes; R, also run their static int m(int); N, link the JDK's class of this name.
 * The arguments are the modules whose classes may be sent as bytes.
 */
public class Oracle {
    static final Set<String> SHARED = new HashSet<>();
    static final Map<String, byte[]> FILES = new HashMap<>();
    static MethodHandles.Lookup trusted;

    /** Defines its own copy of every class that may share a package with a mutant. */
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (SHARED.contains(name.substring(0, Math.max(name.lastIndexOf('.'), 0)))) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            byte[] bytes = FILES.computeIfAbsent(name, Oracle::read);
            if (bytes == null) throw new ClassNotFoundException(name);
            return define(bytes);
        }
    }

    static byte[] read(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in == null ? null : in.readAllBytes();
        } catch (IOException | IllegalArgumentException e) {
            return null;
        }
    }

    /** Looking for a method links the class, and runs none of its code. */
    static Class<?> link(Class<?> c) throws Throwable {
        try {
            trusted.findStatic(c, "no such method", MethodType.methodType(void.class));
        } catch (NoSuchMethodException linked) {
            return c;
        } catch (IllegalAccessException e) {
            throw e.getCause();
        }
        throw new AssertionError();
    }

    static String run(Class<?> c) throws ReflectiveOperationException {
        StringJoiner results = new StringJoiner(" ");
        for (int input = 0; input < 32; input++) {
            try {
                results.add(c.getMethod("m", int.class).invoke(null, input).toString());
            } catch (InvocationTargetException e) {
                results.add(e.getCause().getClass().getSimpleName() + "@" + e.getCause().getStackTrace()[0].getLineNumber());
            }
        }
        return results.toString();
    }

    static String answer(int command, byte[] bytes) {
        try {
            Class<?> c = link(command == 'N'
                    ? Class.forName(new String(bytes).replace('/', '.'), false, ClassLoader.getSystemClassLoader())
                    : new Loader().define(bytes));
            return "accepted " + (command == 'R' ? run(c) : "");
        } catch (Throwable e) {
            return e.getClass().getSimpleName() + " " + String.valueOf(e.getMessage()).lines().limit(6).map(String::strip).toList();
        }
    }

    public static void main(String[] args) throws Exception {
        var field = MethodHandles.Lookup.class.getDeclaredField("IMPL_LOOKUP");
        field.setAccessible(true);
        trusted = (MethodHandles.Lookup) field.get(null);
        for (Module m : ModuleLayer.boot().modules()) {
            if (!List.of(args).contains(m.getName())) SHARED.addAll(m.getPackages());
        }
        DataInputStream in = new DataInputStream(System.in);
        for (int command; (command = in.read()) >= 0; ) {
            System.out.println(answer(command, in.readNBytes(in.readInt())));
        }
    }
}
