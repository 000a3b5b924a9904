package troupeload;

import static java.lang.foreign.ValueLayout.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Makes the upcall stub for a method. */
final class Upcalls {
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    private Upcalls() {}

    /** Returns a stub that lasts as long as the VM. Sizes are those of the buffers, by parameter. */
    static long stub(Method method, Object receiver, int[] sizes) {
        try {
            MethodHandle handle = LOOKUP.unreflect(method);
            handle = catching(withSegments(Target.isStatic(method) ? handle : handle.bindTo(receiver)));
            var parameters = new MemoryLayout[method.getParameterCount()];
            for (int i = 0; i < parameters.length; i++) {
                parameters[i] = layoutOf(handle.type().parameterType(i), sizes[i]);
            }
            Class<?> result = handle.type().returnType();
            var function = result == void.class ? FunctionDescriptor.ofVoid(parameters) : FunctionDescriptor.of(layoutOf(result, 0), parameters);
            return Linker.nativeLinker().upcallStub(handle, function, Arena.global()).address();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError("every method here is accessible", e);
        }
    }

    private static MemoryLayout layoutOf(Class<?> type, int size) {
        for (ValueLayout layout : List.of(JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT, JAVA_LONG, JAVA_FLOAT, JAVA_DOUBLE)) {
            if (layout.carrier() == type) {
                return layout;
            }
        }
        String struct = Main.setting("struct");
        if (struct.isEmpty()) {
            return ADDRESS.withTargetLayout(MemoryLayout.sequenceLayout(size, JAVA_BYTE));
        }
        var fields = new MemoryLayout[struct.length()];
        for (int i = 0; i < fields.length; i++) {
            fields[i] = struct.charAt(i) == 'D' ? JAVA_DOUBLE : JAVA_LONG;
        }
        return MemoryLayout.structLayout(fields);
    }

    /** Puts segments in the place of byte buffers, strings and arrays, and NULL in the place of a null result. */
    private static MethodHandle withSegments(MethodHandle handle) throws ReflectiveOperationException {
        for (int i = 0; i < handle.type().parameterCount(); i++) {
            Class<?> type = handle.type().parameterType(i);
            if (!type.isPrimitive() && type != MemorySegment.class) {
                String filter = type == ByteBuffer.class ? "toBuffer" : type == String.class ? "toText" : "toBytes";
                handle = MethodHandles.filterArguments(handle, i, own(filter, type, MemorySegment.class));
            }
        }
        Class<?> result = handle.type().returnType();
        return result.isPrimitive() ? handle : MethodHandles.filterReturnValue(handle, own("toSegment", MemorySegment.class, result));
    }

    /** Has an exception counted, where it would end the VM. */
    private static MethodHandle catching(MethodHandle handle) throws ReflectiveOperationException {
        Class<?> result = handle.type().returnType();
        MethodHandle nothing = result.isPrimitive()
                ? MethodHandles.zero(result)
                : MethodHandles.constant(result, Arena.global().allocate(layoutOf(result, 0)));
        MethodHandle handler = MethodHandles.filterReturnValue(own("caught", void.class, Throwable.class), nothing);
        return MethodHandles.catchException(handle, Throwable.class, handler);
    }

    private static MethodHandle own(String name, Class<?> result, Class<?> parameter) throws ReflectiveOperationException {
        return LOOKUP.findStatic(Upcalls.class, name, methodType(result, parameter));
    }

    private static void caught(Throwable exception) {
        if (Driver.threw()) {
            exception.printStackTrace();
        }
    }

    private static ByteBuffer toBuffer(MemorySegment segment) {
        return segment.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    private static String toText(MemorySegment segment) {
        return new String(toBytes(segment), StandardCharsets.UTF_8);
    }

    private static byte[] toBytes(MemorySegment segment) {
        return segment.toArray(JAVA_BYTE);
    }

    private static MemorySegment toSegment(MemorySegment segment) {
        return segment == null ? MemorySegment.NULL : segment;
    }

    private static MemorySegment toSegment(ByteBuffer buffer) {
        return buffer == null ? MemorySegment.NULL : MemorySegment.ofBuffer(buffer);
    }
}
