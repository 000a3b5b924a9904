import java.lang.foreign.*;
import java.lang.invoke.*;

/** Links the test programs to libsubject.so and the C library. */
final class Foreign {
    static { System.loadLibrary("subject"); }

    static final Linker LINKER = Linker.nativeLinker();
    static final SymbolLookup SYMBOLS = SymbolLookup.loaderLookup().or(LINKER.defaultLookup());

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(SYMBOLS.findOrThrow(name), type, options);
    }

    static MemorySegment up(Class<?> owner, String name, FunctionDescriptor type, Arena arena) {
        try {
            MethodHandle target = MethodHandles.lookup().findStatic(owner, name, type.toMethodType());
            // The linker refuses a direct handle to a method that declares exceptions.
            return LINKER.upcallStub(MethodHandles.exactInvoker(target.type()).bindTo(target), type, arena);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
