// stress: 20000
// Module layers: readability and exports are enforced by the VM, and can be widened at run time.
import module java.base;
import java.lang.module.Configuration;
import static java.lang.classfile.ClassFile.*;

public class Layers {
    static void module(String name, Consumer<ModuleAttribute.ModuleAttributeBuilder> body) throws IOException {
        write(name + "/module-info", ClassFile.of().buildModule(ModuleAttribute.of(ModuleDesc.of(name), m -> body.accept(m.moduleVersion("1.2").requires(ModuleDesc.of("java.base"), ACC_MANDATED, null)))));
    }
    static void write(String name, byte[] bytes) throws IOException { Path f = Path.of("mods", name + ".class"); Files.createDirectories(f.getParent()); Files.write(f, bytes); }
    static byte[] user(String name, String target) {
        return gen(name, c -> c.withMethodBody("m", md("()Ljava/lang/Object;"), ACC_PUBLIC | ACC_STATIC, b -> b.ldc(cd(target)).areturn()));
    }
    public static void main(String[] args) throws Exception {
        module("lib", m -> m.exports(PackageDesc.of("api"), 0).exports(PackageDesc.of("friend"), 0, ModuleDesc.of("app")));
        module("empty", m -> {});
        module("far", m -> m.exports(PackageDesc.of("far"), 0));
        module("app", m -> m.requires(ModuleDesc.of("lib"), 0, null).exports(PackageDesc.of("app"), 0));
        List<String> targets = List.of("api.T", "friend.T", "inner.T", "far.T", "jdk.internal.misc.VM", "Layers");
        for (String f : List.of("lib/api/T", "lib/friend/T", "lib/inner/T", "far/far/T")) write(f, user(f.substring(4).replace('/', '.'), "java.lang.String"));
        for (int i = 0; i < targets.size(); i++) for (String when : List.of("Before", "After")) write("app/app/" + when + i, user("app." + when + i, targets.get(i)));
        Configuration graph = ModuleLayer.boot().configuration().resolve(ModuleFinder.of(Path.of("mods")), ModuleFinder.of(), Set.of("app", "far"));
        ModuleLayer.Controller control = ModuleLayer.defineModulesWithOneLoader(graph, List.of(ModuleLayer.boot()), ClassLoader.getSystemClassLoader());
        Module app = control.layer().findModule("app").get(), lib = control.layer().findModule("lib").get(), far = control.layer().findModule("far").get();
        ClassLoader loader = app.getClassLoader();
        p("modules", app.getDescriptor().toNameAndVersion(), new TreeSet<>(lib.getPackages()), app.canRead(lib), app.canRead(far), loader.loadClass("api.T").arrayType().getModule(), int.class.getModule());
        for (int i = 0; i < targets.size(); i++) { String name = "app.Before" + i; t("uses " + targets.get(i), () -> loader.loadClass(name).getMethod("m").invoke(null)); }
        control.addExports(lib, "inner", app).addReads(app, far).addReads(app, Layers.class.getModule());
        for (int i = 0; i < targets.size(); i++) { String name = "app.After" + i; t("widened " + targets.get(i), () -> loader.loadClass(name).getMethod("m").invoke(null)); }
        t("an old failure is remembered", () -> loader.loadClass("app.Before2").getMethod("m").invoke(null));
        t("reflection from outside", () -> loader.loadClass("friend.T").getMethod("m").invoke(null));
        t("private lookup", () -> MethodHandles.privateLookupIn(loader.loadClass("api.T"), MethodHandles.lookup()));
        control.addOpens(lib, "api", Layers.class.getModule());
        t("private lookup, opened", () -> MethodHandles.privateLookupIn(loader.loadClass("api.T"), MethodHandles.lookup()).lookupModes());
        Configuration empty = ModuleLayer.boot().configuration().resolve(ModuleFinder.of(Path.of("mods")), ModuleFinder.of(), Set.of("empty"));
        ClassLoader one = new ClassLoader() {}, other = new ClassLoader() {};
        for (ClassLoader l : List.of(one, one, other)) v("a module without packages", () -> ModuleLayer.boot().defineModules(empty, name -> l));
        v("java.base is closed", () -> String.class.getDeclaredField("value").setAccessible(true));
        t("sun.misc is open", () -> Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe").trySetAccessible());
        t("filtered field", () -> Class.class.getDeclaredField("classLoader"));
    }

    interface Body { Object run() throws Throwable; }
    static void t(String label, Body body) {
        try { p(label, body.run()); } catch (Throwable e) { p(label, "threw " + names(e)); }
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
    static byte[] gen(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(cd(name), c -> body.accept(c.withFlags(ACC_PUBLIC | ACC_SUPER)));
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static MethodTypeDesc md(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }
    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
