// A handle that no call could run is refused when it is looked up.
import java.lang.invoke.*;

public class SpecialHandles {
    interface Shape { int sides(); default int corners() { return 1; } default int edges() { return 2; } String toString(); }
    interface Polygon extends Shape { int edges(); }
    static abstract class Body { int volume() { return 3; } int mass() { return 4; } }
    static abstract class Solid extends Body implements Polygon { abstract int faces(); abstract int volume(); }
    static class Cube extends Solid implements Shape {
        static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
        public int sides() { return 5; }
        public int edges() { return 6; }
        int faces() { return 7; }
        int volume() { return 8; }
    }

    interface Finder { MethodHandle find() throws Exception; }

    static String outcome(Finder finder) {
        MethodHandle found;
        try {
            found = finder.find();
        } catch (Throwable t) {
            return "refused with " + t.getClass().getSimpleName() + (t.getCause() == null ? "" : " <- " + t.getCause().getClass().getSimpleName());
        }
        try {
            return "gives " + found.invoke(new Cube());
        } catch (Throwable t) {
            return "throws " + t.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) {
        MethodType type = MethodType.methodType(int.class);
        for (Class<?> owner : new Class<?>[] {Shape.class, Polygon.class, Body.class, Solid.class, Cube.class}) {
            for (String name : new String[] {"sides", "corners", "edges", "faces", "volume", "mass"}) {
                String what = owner.getSimpleName() + "." + name;
                System.out.println(what + " special " + outcome(() -> Cube.LOOKUP.findSpecial(owner, name, type, Cube.class)));
                System.out.println(what + " reflected " + outcome(() -> Cube.LOOKUP.unreflectSpecial(owner.getDeclaredMethod(name), Cube.class)));
                System.out.println(what + " virtual " + outcome(() -> Cube.LOOKUP.findVirtual(owner, name, type)));
                System.out.println(what + " static " + outcome(() -> Cube.LOOKUP.findStatic(owner, name, type)));
                System.out.println(what + " bound " + outcome(() -> MethodHandles.dropArguments(Cube.LOOKUP.bind(new Cube(), name, type), 0, Cube.class)));
            }
        }
    }
}
