// stress: 20000
// User-defined loaders: identity, delegation, parallel loading, failures, circularity.
import module java.base;
import static java.lang.classfile.ClassFile.*;

public class Loaders {
    public static class Counter implements IntSupplier { static int n; public int getAsInt() { return ++n; } }
    static class Table extends ClassLoader {
        static { registerAsParallelCapable(); }
        final Map<String, byte[]> table; final List<String> asked = new CopyOnWriteArrayList<>();
        Table(Map<String, byte[]> table) { super("table", null); this.table = table; }
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            asked.add(name);
            if (name.equals("Boom")) throw new IllegalStateException();
            byte[] b = table.get(name);
            if (b == null) throw new ClassNotFoundException(name);
            return defineClass(name, b, 0, b.length);
        }
        Class<?> known(String name) { return findLoadedClass(name); }
    }
    static byte[] sub(String name, String parent) { return gen(name, c -> c.withSuperclass(cd(parent))); }
    public static void main(String[] args) throws Exception {
        p("built in", String.class.getClassLoader(), Loaders.class.getClassLoader().getName(), Class.forName("java.sql.Date").getClassLoader().getName());
        Class<?> one = new Definer().define(bytesOf("Loaders$Counter")), two = new Definer().define(bytesOf("Loaders$Counter"));
        IntSupplier a = (IntSupplier) one.getConstructor().newInstance(), b = (IntSupplier) two.getConstructor().newInstance();
        p("separate statics", a.getAsInt(), a.getAsInt(), b.getAsInt(), Counter.n, one == two, one.isInstance(b), one.arrayType().getClassLoader() == one.getClassLoader());
        t("cast across loaders", () -> (Counter) a);
        t("defined twice", () -> ((Definer) one.getClassLoader()).define(bytesOf("Loaders$Counter")));
        Table table = new Table(Map.of("A", sub("A", "B"), "B", sub("B", "java.lang.Object"), "X", sub("X", "Y"), "Y", sub("Y", "X"), "Self", sub("Self", "Self"),
                "Orphan", sub("Orphan", "Gone"), "Alias", sub("Other", "java.lang.Object"), "java.lang.Mine", sub("java.lang.Mine", "java.lang.Object"), "OnBoom", sub("OnBoom", "Boom")));
        for (String name : List.of("[[LA;", "A", "X", "X", "Self", "Orphan", "Alias", "java.lang.Mine", "OnBoom", "Gone")) {
            table.asked.clear();
            t("load " + name, () -> Class.forName(name, false, table));
            p("  asked for", new TreeSet<>(table.asked));
        }
        p("findLoadedClass", table.known("B"), table.known("X"), table.known("Orphan"), table.isRegisteredAsParallelCapable());
        t("loader answers null", () -> Class.forName("Q", false, new ClassLoader() { public Class<?> loadClass(String n) { return null; } }));
        t("loader answers another class", () -> Class.forName("Q", false, new ClassLoader() { public Class<?> loadClass(String n) { return String.class; } }));
        CyclicBarrier together = new CyclicBarrier(4);
        Map<String, byte[]> leaves = new HashMap<>(Map.of("Root", sub("Root", "java.lang.Object")));
        for (int i = 0; i < 4; i++) leaves.put("Leaf" + i, sub("Leaf" + i, "Root"));
        class Meeting extends Table {
            static { registerAsParallelCapable(); }
            Meeting(Map<String, byte[]> table) { super(table); }
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                try { if (name.startsWith("Leaf")) together.await(); } catch (Exception e) { throw new Error(e); }
                return super.findClass(name);
            }
        }
        Table parallel = new Meeting(leaves);
        Set<Class<?>> roots = ConcurrentHashMap.newKeySet();
        for (Thread thread : IntStream.range(0, 4).mapToObj(i -> go(Thread.ofPlatform(), () -> roots.add(Class.forName("Leaf" + i, true, parallel).getSuperclass()))).toList()) thread.join();
        p("four threads inside one loader", roots, Collections.frequency(parallel.asked, "Root"));
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
    }
    /** The exception's class, and its cause's where the cause is part of the contract. */
    static String names(Throwable e) {
        boolean wraps = e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError || e instanceof BootstrapMethodError
                || e instanceof ExecutionException || e instanceof UndeclaredThrowableException;
        return e.getClass().getName() + (wraps && e.getCause() != null ? " <- " + names(e.getCause()) : "");
    }
    interface Task { void run() throws Exception; }
    static Thread go(Thread.Builder builder, Task task) {
        return builder.start(() -> { try { task.run(); } catch (Exception e) { p("unexpected", e.getClass()); } });
    }
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }
    static byte[] bytesOf(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) { return in.readAllBytes(); }
        catch (IOException e) { throw new UncheckedIOException(e); }
    }
    static byte[] gen(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(cd(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
