import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.text.*;
import java.util.*;

/** The Java side of the cases that native_signatures_test.go makes. */
public class Signatures {
    static final int REPEATS = 70; // enough for the JIT
    static final MemorySegment WRONG = Foreign.SYMBOLS.findOrThrow("wrong").reinterpret(4);

    static List<MemoryLayout> parse(CharacterIterator in) {
        var layouts = new ArrayList<MemoryLayout>();
        for (char c = in.current(); c != '}' && c != CharacterIterator.DONE; c = in.next()) {
            if (c == '{') {
                in.next();
                layouts.add(struct(parse(in)));
            } else if (c != 'V') {
                layouts.add(List.of(JAVA_BOOLEAN, JAVA_BYTE, JAVA_CHAR, JAVA_SHORT, JAVA_INT, JAVA_LONG, ADDRESS, JAVA_FLOAT, JAVA_DOUBLE).get("ZBCSIJPFD".indexOf(c)));
            }
        }
        return layouts;
    }

    static MemoryLayout struct(List<MemoryLayout> fields) {
        var members = new ArrayList<MemoryLayout>();
        long size = 0, alignment = 1;
        for (MemoryLayout field : fields) {
            size = pad(members, size, field.byteAlignment()) + field.byteSize();
            alignment = Math.max(alignment, field.byteAlignment());
            members.add(field);
        }
        pad(members, size, alignment);
        return MemoryLayout.structLayout(members.toArray(MemoryLayout[]::new));
    }

    static long pad(List<MemoryLayout> members, long size, long alignment) {
        long padding = -size & (alignment - 1);
        if (padding > 0) members.add(MemoryLayout.paddingLayout(padding));
        return size + padding;
    }

    /** Makes a value of the next numbers, converted as C's casts do. */
    static Object make(MemoryLayout layout, Iterator<Long> numbers) {
        if (layout instanceof StructLayout struct) {
            MemorySegment value = Arena.global().allocate(struct);
            long offset = 0;
            for (MemoryLayout member : struct.memberLayouts()) {
                if (member instanceof ValueLayout scalar) scalar.varHandle().set(value, offset, make(scalar, numbers));
                if (member instanceof StructLayout) value.asSlice(offset).copyFrom((MemorySegment) make(member, numbers));
                offset += member.byteSize();
            }
            return value;
        }
        long n = numbers.next();
        return switch (layout) {
            case OfBoolean _ -> n != 0;
            case OfByte _ -> (byte) n;
            case OfChar _ -> (char) n;
            case OfShort _ -> (short) n;
            case OfInt _ -> (int) n;
            case OfFloat _ -> (float) n;
            case OfDouble _ -> (double) n;
            case AddressLayout _ -> MemorySegment.ofAddress(n);
            default -> n;
        };
    }

    static boolean same(MemoryLayout layout, Object a, Object b) {
        if (!(layout instanceof StructLayout struct)) return a.equals(b);
        long offset = 0;
        for (MemoryLayout member : struct.memberLayouts()) {
            MemorySegment x = ((MemorySegment) a).asSlice(offset, member), y = ((MemorySegment) b).asSlice(offset, member);
            if (member instanceof ValueLayout ? x.mismatch(y) != -1 : member instanceof StructLayout && !same(member, x, y)) return false;
            offset += member.byteSize();
        }
        return true;
    }

    record Case(List<MemoryLayout> parameters, Object[] arguments, Object result, int[] good) {
        Object receive(Object[] got) {
            for (int i = 0; i < got.length; i++) if (!same(parameters.get(i), arguments[i], got[i])) return result;
            good[0]++;
            return result;
        }
    }

    static boolean agrees(int n, String[] fields) throws Throwable {
        int fixed = Integer.parseInt(fields[0]);
        List<MemoryLayout> parameters = parse(new StringCharacterIterator(fields[1])), results = parse(new StringCharacterIterator(fields[2]));
        Iterator<Long> numbers = new Scanner(fields[3]).tokens().map(Long::valueOf).iterator();
        Object[] arguments = parameters.stream().map(p -> make(p, numbers)).toArray();
        var c = new Case(parameters, arguments, results.isEmpty() ? null : make(results.getFirst(), numbers), new int[1]);
        FunctionDescriptor type = FunctionDescriptor.ofVoid(parameters.toArray(MemoryLayout[]::new));
        if (c.result != null) type = type.changeReturnLayout(results.getFirst());

        MethodHandle down = fixed < arguments.length ? Foreign.down("down" + n, type, Linker.Option.firstVariadicArg(fixed)) : Foreign.down("down" + n, type);
        if (c.result != null && results.getFirst() instanceof StructLayout) down = down.bindTo(Arena.global());
        MethodHandle receive = MethodHandles.lookup().bind(c, "receive", MethodType.methodType(Object.class, Object[].class));
        MemorySegment stub = Foreign.LINKER.upcallStub(receive.asCollector(Object[].class, arguments.length).asType(type.toMethodType()), type, Arena.global());
        MethodHandle up = Foreign.down("up" + n, FunctionDescriptor.ofVoid(ADDRESS));
        for (int i = 0; i < REPEATS; i++) {
            Object got = down.invokeWithArguments(arguments);
            if (c.result != null && !same(results.getFirst(), c.result, got)) return false;
            up.invokeExact(stub);
        }
        return c.good[0] == REPEATS && WRONG.get(JAVA_INT, 0) == 0;
    }

    public static void main(String[] args) throws Throwable {
        List<String> cases = Files.readAllLines(Path.of(args[0]));
        for (int n = 0; n < cases.size(); n++) {
            if (!agrees(n, cases.get(n).split(";", -1))) throw new AssertionError("signature " + n + ": " + cases.get(n));
        }
        System.out.println(cases.size() + " signatures agree");
    }
}
