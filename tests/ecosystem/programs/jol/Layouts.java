import java.lang.instrument.Instrumentation;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;
import org.openjdk.jol.info.*;
import org.openjdk.jol.vm.VM;

/** Checks what JOL reports against the VM's own offsets and sizes. With an argument, it also prints the layouts. */
public class Layouts {
    static class Mixed { boolean z; long j; Object l; char c; int i; byte b; double d; }
    static class Base { byte b; Object l; }
    static class Derived extends Base { long j; short s; Object m; }
    record Point(int x, float y, String name) { }

    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        boolean print = args.length > 0;
        if (print) {
            System.out.println("header " + VM.current().objectHeaderSize() + ", reference " + VM.current().sizeOfField("oop") + ", alignment " + VM.current().objectAlignment());
        }
        for (Object object : List.of(new Object(), 1, 1L, "text", new Mixed(), new Derived(), new Point(1, 2, "p"), new HashMap<>(), new ConcurrentHashMap<>(), new ArrayList<>())) {
            ClassLayout layout = ClassLayout.parseInstance(object);
            var offsets = new TreeMap<Long, String>();
            for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers())) {
                        offsets.put(UNSAFE.objectFieldOffset(field), field.getName());
                    }
                }
            }
            var reported = new TreeMap<Long, String>();
            layout.fields().forEach(field -> reported.put(field.offset(), field.name()));
            check(object, "offsets", reported, offsets);
            check(object, "size", layout.instanceSize(), instrumentation.getObjectSize(object));
            check(object, "printed size", layout.toPrintable().contains("Instance size: " + instrumentation.getObjectSize(object) + " bytes"), true);
            check(object, "size of its class's instances", ClassLayout.parseClass(object.getClass()).instanceSize(), instrumentation.getObjectSize(object));
            if (print) {
                System.out.println(ClassLayout.parseClass(object.getClass()).toPrintable());
            }
        }
        // Arrays are not printed: their elements start at 16 on Troupe, and at 12 under HotSpot's compact headers.
        for (Object array : List.of(new byte[0], new byte[5], new char[3], new int[7], new long[2], new Object[3])) {
            ClassLayout layout = ClassLayout.parseInstance(array);
            check(array, "first element", layout.fields().first().offset(), UNSAFE.arrayBaseOffset(array.getClass()));
            check(array, "size", layout.instanceSize(), instrumentation.getObjectSize(array));
        }

        var derived = new Derived();
        var parts = List.of(derived, derived.l = new long[9], derived.m = new Mixed());
        GraphLayout graph = GraphLayout.parseInstance(derived);
        check(derived, "size of its graph", graph.totalSize(), parts.stream().mapToLong(instrumentation::getObjectSize).sum());
        check(derived, "objects with addresses", graph.addresses().size(), parts.size());
        if (print) {
            System.out.println(graph.toFootprint().replaceAll("@\\p{XDigit}+", ""));
        }
        System.out.println("JOL agrees with the VM");
    }

    static void check(Object object, String what, Object jol, Object vm) {
        if (!jol.equals(vm)) {
            throw new AssertionError(object.getClass().getTypeName() + ", " + what + ": JOL says " + jol + " and the VM " + vm);
        }
    }
}
