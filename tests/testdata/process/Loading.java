import static java.lang.constant.ConstantDescs.*;

import com.sun.management.OperatingSystemMXBean;
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.Consumer;

/** Prints the nanoseconds of CPU time that each class, or each byte of a method, takes to define, verify, link and run once. */
public class Loading {
    static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    static final String TEMPLATE = "C000000";
    static final MethodTypeDesc RUN = MethodTypeDesc.of(CD_int, CD_int);

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    /** A class whose initializer calls its method run. */
    static byte[] build(Consumer<CodeBuilder> run) {
        ClassDesc self = ClassDesc.of(TEMPLATE);
        return ClassFile.of().build(self, c -> c.withInterfaceSymbols(ClassDesc.of("java.lang.Runnable")).withField("f", CD_Object, ClassFile.ACC_STATIC)
                .withMethodBody("run", RUN, ClassFile.ACC_STATIC, code -> { run.accept(code); code.iload(0).ireturn(); })
                .withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, code -> code.iconst_1().invokestatic(self, "run", RUN).pop().return_()));
    }

    static byte[] renamed(byte[] template, int number) {
        return new String(template, StandardCharsets.ISO_8859_1).replace(TEMPLATE, "C" + (100_000 + number)).getBytes(StandardCharsets.ISO_8859_1);
    }

    static long load(String how, byte[] template, int count) throws Exception {
        byte[][] files = new byte[count][];
        Arrays.setAll(files, i -> renamed(template, i));
        var held = new ArrayList<Class<?>>();
        var shared = new Loader();
        long start = SYSTEM.getProcessCpuTime();
        for (byte[] bytes : files) {
            Class<?> c = switch (how) {
                case "hidden" -> MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                case "loader-each" -> new Loader().define(bytes);
                default -> shared.define(bytes);
            };
            held.add(c.isHidden() ? c : Class.forName(c.getName(), true, c.getClassLoader()));
        }
        return SYSTEM.getProcessCpuTime() - start;
    }

    /** Writes eight bytes of code, give or take one. */
    static void piece(String shape, CodeBuilder code) {
        Label start = code.newBoundLabel(), end = code.newLabel();
        switch (shape) {
            case "straight" -> code.iload(0).sipush(300).imul().iconst_1().iadd().istore(0);
            case "branches" -> code.iload(0).ifeq(end).iinc(0, 1).nop().labelBinding(end);
            case "loops" -> code.iinc(0, 1).iload(0).iflt(start).nop();
            case "calls" -> code.iload(0).invokestatic(CD_Integer, "valueOf", MethodTypeDesc.of(CD_Integer, CD_int)).pop().iinc(0, 1);
            case "handlers" -> {
                Label handler = code.newLabel();
                code.iinc(0, 1).goto_(end).labelBinding(handler).pop().nop().labelBinding(end).exceptionCatch(start, handler, handler, ClassDesc.of("java.lang.Error"));
            }
            default -> throw new IllegalArgumentException(shape);
        }
    }

    public static void main(String[] args) throws Exception {
        String kind = args[0];
        int size = Integer.parseInt(args[1]);
        if (List.of("one-loader", "loader-each", "hidden").contains(kind)) {
            byte[] template = build(code -> piece("calls", code));
            System.out.println(load(kind, template, size) / size);
        } else {
            byte[] template = build(code -> { for (int i = 0; i < size / 8; i++) piece(kind, code); });
            int copies = 6_000_000 / size;
            System.out.println(load("one-loader", template, copies) / ((long) copies * size));
        }
    }
}
