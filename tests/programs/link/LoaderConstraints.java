// stress: 20000
// JVMS 5.3.4: two loaders must agree on every class named in a descriptor that they share.
import module java.base;

public class LoaderConstraints {
    public static class Token {}
    public static class Api { public static Token field; public static Token make() { return new Token(); } public static Object loose() { return new Token(); } public void take(Token t) {} }
    public interface Face { void take(Token t); }
    public static class Calls implements Runnable { public void run() { new Token(); Api.make(); } }
    public static class Reads implements Runnable { public void run() { new Token(); Object o = Api.field; } }
    public static class LoadsLater implements Runnable { public void run() { Api.make(); System.out.println("  call linked"); new Token(); } }
    public static class Overrides extends Api implements Runnable { public void take(Token t) {} public void run() { new Token(); } }
    public static class Implements implements Face, Runnable { public void take(Token t) {} public void run() { new Token(); } }
    public static class Casts implements Runnable { public void run() { Token t = (Token) Api.loose(); } }
    public static class Harmless implements Runnable { public void run() { new Token(); Api.loose(); } }
    static class ChildFirst extends ClassLoader {
        final Set<String> own;
        ChildFirst(String... own) { this.own = Set.of(own); }
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.contains(name)) return super.loadClass(name, resolve);
            byte[] b = bytesOf(name);
            return findLoadedClass(name) instanceof Class<?> known ? known : defineClass(name, b, 0, b.length);
        }
    }
    public static void main(String[] args) {
        Api.make();
        for (String user : List.of("Calls", "Reads", "LoadsLater", "Overrides", "Implements", "Casts", "Harmless")) {
            String name = "LoaderConstraints$" + user;
            v(user + ", shared Token", () -> ((Runnable) new ChildFirst(name).loadClass(name).getConstructor().newInstance()).run());
            v(user + ", own Token", () -> ((Runnable) new ChildFirst(name, Token.class.getName()).loadClass(name).getConstructor().newInstance()).run());
        }
    }

    interface Action { void run() throws Throwable; }
    static void v(String label, Action action) {
        try { action.run(); p(label, "ok"); } catch (Throwable e) { p(label, "threw " + names(e)); }
    }
    /** The exception's class, and its cause's where the cause is part of the contract. */
    static String names(Throwable e) {
        boolean wraps = e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError || e instanceof BootstrapMethodError
                || e instanceof ExecutionException || e instanceof UndeclaredThrowableException;
        return e.getClass().getName() + (wraps && e.getCause() != null ? " <- " + names(e.getCause()) : "");
    }
    static byte[] bytesOf(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) { return in.readAllBytes(); }
        catch (IOException e) { throw new UncheckedIOException(e); }
    }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
