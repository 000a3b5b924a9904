// variants: strings struct errno variadic heap shared

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;

/** What bindings of the C library do through foreign calls. An op is 500 calls, or for shared 10. */
public class Foreign extends Bench {
    static final int CALLS = 500;
    static final StructLayout QUOTIENT = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), STATE = Linker.Option.captureStateLayout();
    static final VarHandle ERRNO = STATE.varHandle(MemoryLayout.PathElement.groupElement("errno"));
    static final MethodHandle STRCHR = link("strchr", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT)),
            LDIV = link("ldiv", FunctionDescriptor.of(QUOTIENT, JAVA_LONG, JAVA_LONG)),
            STRTOL = link("strtol", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_INT), Linker.Option.captureCallState("errno")),
            SNPRINTF = link("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(3)),
            STRNLEN = link("strnlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_LONG), Linker.Option.critical(true));

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }

    final Arena lasting = Arena.ofConfined();
    final MemorySegment tooLarge = lasting.allocateFrom("9".repeat(20)), format = lasting.allocateFrom("id=%d"), scratch = lasting.allocate(64, 8);
    final byte[] bytes = "a key of ordinary length".getBytes();
    final String[] settings = new String[CALLS];
    String variant;

    @Override protected void setUp(String variant) {
        this.variant = variant;
        Rng rng = new Rng(46);
        for (int i = 0; i < CALLS; i++) settings[i] = rng.word() + "=" + rng.word();
    }

    static long valueLength(Arena arena, String setting) throws Throwable {
        try (arena) {
            MemorySegment value = (MemorySegment) STRCHR.invokeExact(arena.allocateFrom(setting), (int) '=');
            return value.reinterpret(Long.MAX_VALUE).getString(1).length();
        }
    }

    @Override protected long iteration() throws Throwable {
        long hash = 0;
        for (int i = 0; i < CALLS; i++) {
            hash = mix(hash, switch (variant) {
                case "strings" -> valueLength(Arena.ofConfined(), settings[i]);
                case "struct" -> ((MemorySegment) LDIV.invokeExact(SegmentAllocator.prefixAllocator(scratch), i * 7919L, 13L)).get(JAVA_LONG, 8);
                case "errno" -> (long) STRTOL.invokeExact(scratch, tooLarge, MemorySegment.NULL, 10) + (int) ERRNO.get(scratch, 0L);
                case "variadic" -> (int) SNPRINTF.invokeExact(scratch, scratch.byteSize(), format, i);
                case "heap" -> (long) STRNLEN.invokeExact(MemorySegment.ofArray(bytes), (long) i % bytes.length);
                case "shared" -> i % 50 == 0 ? valueLength(Arena.ofShared(), settings[i]) : 0;
                default -> throw new IllegalArgumentException(variant);
            });
        }
        return hash;
    }

    public static void main(String[] args) throws Throwable { new Foreign().run(args); }
}
