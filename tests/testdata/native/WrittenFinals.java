/** C writes static finals that the frames above it have been compiled to take for constants. */
public class WrittenFinals {
    static class Limits { static final int MOST = Integer.parseInt("5"); }
    static class Names { static final String FIRST = String.valueOf(1); }

    static native void write(Class<?> holder, boolean really);

    static int turn(Class<?> holder, boolean really) {
        int before = Limits.MOST + Names.FIRST.length();
        write(holder, really);
        return before * 1000 + Limits.MOST + Names.FIRST.length();
    }

    public static void main(String[] args) {
        System.loadLibrary("subject");
        for (Class<?> holder : new Class<?>[] {Limits.class, Names.class}) {
            for (int i = 0; i < 100_000; i++) turn(holder, false);
            System.out.println(turn(holder, true) + " " + turn(holder, false));
        }
    }
}
