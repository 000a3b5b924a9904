// stress: 20000
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.Consumer;

/** Classes that no compiler would put together, with the error that each gets, twice. */
public class LinkErrors {
    static final int ABSTRACT = ACC_PUBLIC | ACC_ABSTRACT, INTERFACE = ABSTRACT | ACC_INTERFACE, STATIC = ACC_PUBLIC | ACC_STATIC;
    static final MethodTypeDesc TEXT = MethodTypeDesc.of(CD_String);
    static final Map<String, byte[]> FILES = new HashMap<>();

    static ClassDesc c(String name) { return ClassDesc.of(name); }

    /** Adds a type. Unless m is negative, it has a method m with those flags that returns the type's name. */
    static void type(int flags, String name, String parent, int m, String... interfaces) { type(flags, name, parent, m, b -> {}, interfaces); }

    static void type(int flags, String name, String parent, int m, Consumer<ClassBuilder> more, String... interfaces) {
        ClassDesc superclass = parent == null ? CD_Object : c(parent);
        FILES.put(name, ClassFile.of().build(c(name), b -> {
            b.withFlags(flags).withSuperclass(superclass).withInterfaceSymbols(Arrays.stream(interfaces).map(LinkErrors::c).toList());
            if ((flags & ACC_INTERFACE) == 0)
                b.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, code -> code.aload(0).invokespecial(superclass, INIT_NAME, MTD_void).return_());
            if (m >= 0 && (m & (ACC_ABSTRACT | ACC_NATIVE)) != 0) b.withMethod("m", TEXT, m, method -> {});
            else if (m >= 0) b.withMethodBody("m", TEXT, m, code -> code.ldc(name).areturn());
            more.accept(b);
        }));
    }

    static CodeBuilder make(CodeBuilder code, String name) { return code.new_(c(name)).dup().invokespecial(c(name), INIT_NAME, MTD_void); }

    static void test(String title, Consumer<CodeBuilder> body) throws Exception { test(title, null, List.of(), body); }

    static void test(String title, String parent, List<String> interfaces, Consumer<CodeBuilder> body) throws Exception {
        type(ACC_PUBLIC, "p.Test", parent, -1, b -> b.withMethodBody("run", MethodTypeDesc.of(CD_Object), ACC_PUBLIC, code -> body.accept(code)),
                interfaces.toArray(String[]::new));
        ClassLoader loader = new ClassLoader("test", null) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                byte[] bytes = FILES.get(name);
                if (bytes == null) throw new ClassNotFoundException(name);
                return defineClass(name, bytes, 0, bytes.length);
            }
        };
        var outcomes = new LinkedHashSet<String>();
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                Class<?> test = loader.loadClass("p.Test");
                outcomes.add(String.valueOf(test.getMethod("run").invoke(test.getConstructor().newInstance())));
            } catch (InvocationTargetException e) {
                outcomes.add(describe(e.getCause()));
            } catch (LinkageError e) {
                outcomes.add("early " + describe(e));
            }
        }
        System.out.println(title + ": " + outcomes);
    }

    static String describe(Throwable e) {
        return e.getClass().getName() + (e.getCause() == null ? "" : " from " + e.getCause().getClass().getName());
    }

    static void virtual(String title, String made, String named) throws Exception {
        test(title, code -> make(code, made).invokevirtual(c(named), "m", TEXT).areturn());
    }

    static void viaInterface(String title, String made, String named) throws Exception {
        test(title, code -> make(code, made).invokeinterface(c(named), "m", TEXT).areturn());
    }

    static void create(String title, String name) throws Exception { test(title, code -> make(code, name).pop().ldc("made").areturn()); }

    static void selection() throws Exception {
        type(INTERFACE, "p.I", null, ABSTRACT);
        type(INTERFACE, "p.Default", null, ACC_PUBLIC, "p.I");
        type(INTERFACE, "p.Rival", null, ACC_PUBLIC);
        type(INTERFACE, "p.Reabstracted", null, ABSTRACT, "p.Default");
        type(INTERFACE, "p.Static", null, STATIC);
        type(INTERFACE, "p.Private", null, ACC_PRIVATE);
        type(INTERFACE, "p.Both", null, -1, "p.Default", "p.Rival");
        type(INTERFACE, "p.Heir", null, -1, "p.Default");
        String[][] shapes = {{"p.I"}, {"p.Default", "p.Rival"}, {"p.Both"}, {"p.Reabstracted"}, {"p.Reabstracted", "p.Rival"},
                {"p.Static", "p.Default"}, {"p.Private", "p.I"}, {"p.Static"}, {"p.Rival", "p.I"}};
        for (String[] interfaces : shapes) {
            type(ACC_PUBLIC, "p.A", null, -1, interfaces);
            virtual("virtual " + List.of(interfaces), "p.A", "p.A");
            viaInterface("interface " + List.of(interfaces), "p.A", "p.I");
            test("super " + List.of(interfaces), "p.A", List.of(), code -> code.aload(0).invokespecial(c("p.A"), "m", TEXT).areturn());
        }
        for (int flags : new int[] {ACC_PRIVATE, 0, ACC_PROTECTED, STATIC, ABSTRACT, ACC_PUBLIC | ACC_NATIVE}) {
            type(ABSTRACT, "p.Base", null, flags);
            type(ACC_PUBLIC, "p.A", "p.Base", -1, "p.Default");
            viaInterface("default under " + flags, "p.A", "p.I");
            virtual("inherited " + flags, "p.A", "p.A");
            type(ACC_PUBLIC, "p.Top", null, ACC_PUBLIC);
            type(ABSTRACT, "p.Middle", "p.Top", flags);
            type(ACC_PUBLIC, "p.A", "p.Middle", -1);
            virtual("shadowed by " + flags, "p.A", "p.Top");
            test("super past " + flags, "p.A", List.of(), code -> code.aload(0).invokespecial(c("p.Top"), "m", TEXT).areturn());
        }
        for (int first : new int[] {0, ACC_PUBLIC}) {
            for (int second : new int[] {0, ACC_PROTECTED, ACC_PRIVATE}) {
                for (String middle : List.of("p.Middle", "q.Middle")) {
                    type(ACC_PUBLIC, "p.Top", null, first);
                    type(ACC_PUBLIC, middle, "p.Top", second);
                    type(ACC_PUBLIC, "r.Low", middle, 0);
                    virtual("override " + first + " " + second + " " + middle, "r.Low", "p.Top");
                }
            }
        }
        for (String named : List.of("p.Both", "p.Heir", "p.Reabstracted", "p.Static", "p.Private"))
            test("super of " + named, null, List.of(named), code -> code.aload(0).invokespecial(c(named), "m", TEXT, true).areturn());
        test("indirect superinterface", null, List.of("p.Heir"), code -> code.aload(0).invokespecial(c("p.Default"), "m", TEXT, true).areturn());
        test("Object's method of an interface", null, List.of("p.I"), code -> code.aload(0).invokeinterface(c("p.I"), "getClass", MethodTypeDesc.of(CD_Class)).areturn());
        test("clone of an interface", null, List.of("p.I"), code -> code.aload(0).invokeinterface(c("p.I"), "clone", MethodTypeDesc.of(CD_Object)).areturn());
        test("static of an interface, as a class", code -> code.invokestatic(c("p.Static"), "m", TEXT, false).areturn());
        test("static as interface", null, List.of("p.Static"), code -> code.aload(0).invokeinterface(c("p.Static"), "m", TEXT).areturn());
        test("instance as static", code -> code.invokestatic(c("p.Top"), "m", TEXT).areturn());
    }

    static void supertypes() throws Exception {
        type(ACC_PUBLIC | ACC_FINAL, "p.Final", null, -1);
        type(ACC_PUBLIC, "p.FinalMethod", null, ACC_PUBLIC | ACC_FINAL);
        type(0, "q.Hidden", null, -1);
        type(ACC_ABSTRACT, "q.HiddenAbstract", null, -1);
        type(ACC_INTERFACE | ACC_ABSTRACT, "q.HiddenInterface", null, -1);
        type(ACC_PUBLIC, "p.Loop", "p.A", -1);
        type(INTERFACE, "p.Self", null, -1, "p.Self");
        type(ACC_PUBLIC, "q.Sealed", null, -1, b -> b.with(PermittedSubclassesAttribute.ofSymbols(c("p.Other"), c("p.Shy"))));
        type(INTERFACE, "p.SealedInterface", null, -1, b -> b.with(PermittedSubclassesAttribute.ofSymbols(c("p.Other"))));
        FILES.put("p.Misnamed", FILES.get("p.Final"));
        for (String parent : List.of("p.Final", "p.FinalMethod", "q.Hidden", "q.HiddenAbstract", "p.Loop", "p.I", "q.Sealed", "p.Absent", "p.Misnamed", "jdk.internal.misc.VM")) {
            type(ACC_PUBLIC, "p.A", parent, ACC_PUBLIC);
            create("extends " + parent, "p.A");
        }
        for (String parent : List.of("p.Final", "q.HiddenInterface", "p.Self", "p.SealedInterface", "java.lang.constant.ClassDesc", "sun.nio.ch.DirectBuffer")) {
            type(ACC_PUBLIC, "p.A", null, -1, parent);
            create("implements " + parent, "p.A");
        }
        type(INTERFACE, "p.Wider", null, -1, "p.SealedInterface");
        type(ACC_PUBLIC, "p.A", null, -1, "p.Wider");
        create("extends a sealed interface", "p.A");
        type(0, "p.Shy", "q.Sealed", -1);
        for (String name : List.of("p.Shy", "p.I", "p.Base", "q.Hidden", "jdk.internal.misc.VM")) create("new " + name, name);
        test("array of a hidden class", code -> code.iconst_0().anewarray(c("q.Hidden").arrayType()).areturn());
        test("null cast to a missing class", code -> code.aconst_null().checkcast(c("p.Absent")).areturn());
        test("method type of a hidden class", code -> code.ldc(MethodTypeDesc.of(c("q.Hidden"))).areturn());
        test("method type of a missing class", code -> code.ldc(MethodTypeDesc.of(c("p.Absent"))).areturn());
        test("handle of a missing method", code -> code.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, c("p.Final"), "m", TEXT)).areturn());
        test("handle of the wrong kind", code -> code.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, c("p.FinalMethod"), "m", TEXT)).areturn());
    }

    static void members() throws Exception {
        type(ACC_PUBLIC, "q.Fields", null, ACC_PROTECTED, b -> b.withField("s", CD_String, STATIC | ACC_FINAL).withField("i", CD_String, ACC_PUBLIC | ACC_FINAL)
                .withField("guarded", CD_String, ACC_PROTECTED | ACC_STATIC).withField("own", CD_String, ACC_PRIVATE | ACC_STATIC));
        type(ACC_PUBLIC, "q.Sibling", "q.Fields", -1);
        ClassDesc fields = c("q.Fields");
        for (String name : List.of("s", "i", "guarded", "own", "absent")) {
            test("getstatic " + name, code -> code.getstatic(fields, name, CD_String).areturn());
            test("getfield of null " + name, code -> code.aconst_null().getfield(fields, name, CD_String).areturn());
            test("putstatic " + name, "q.Fields", List.of(), code -> code.ldc("put").dup().putstatic(c("q.Sibling"), name, CD_String).areturn());
            test("putfield " + name, "q.Fields", List.of(), code -> code.aload(0).ldc("put").dup_x1().putfield(c("p.Test"), name, CD_String).areturn());
        }
        test("protected through a sibling", "q.Fields", List.of(), code -> make(code, "q.Sibling").invokevirtual(c("q.Sibling"), "m", TEXT).areturn());
        test("inherited constructor", code -> code.new_(c("q.Sibling")).dup().ldc("").invokespecial(c("q.Sibling"), INIT_NAME, MethodTypeDesc.of(CD_void, CD_String)).areturn());
        type(ACC_PUBLIC, "p.Host", null, ACC_PRIVATE | ACC_STATIC, b -> b.with(NestMembersAttribute.ofSymbols(c("p.Listed"), c("q.Listed"))));
        for (String name : List.of("p.Listed", "q.Listed", "p.Unlisted")) {
            type(ACC_PUBLIC, name, null, -1, b -> b.with(NestHostAttribute.of(c("p.Host")))
                    .withMethodBody("m", TEXT, STATIC, code -> code.invokestatic(c("p.Host"), "m", TEXT).areturn()));
            test("nest mate " + name, code -> code.invokestatic(c(name), "m", TEXT).areturn());
        }
        type(ACC_PUBLIC, "p.Failing", null, STATIC, b -> b.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, code -> code.aconst_null().athrow()));
        type(ACC_PUBLIC, "p.A", "p.Failing", -1);
        create("failed superclass", "p.A");
    }

    public static void main(String[] args) throws Exception {
        selection();
        supertypes();
        members();
    }
}
