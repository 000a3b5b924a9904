// Random methods that javac would never write: every dup form, locals that change type, blocks out
// of order with values on the stack, dead code, and handlers. Collections move what they hold.
// stress: 20000
import module java.base;
import java.lang.classfile.Label;
import static java.lang.constant.ConstantDescs.*;

public class OddBytecode {
    static final ClassDesc SELF = ClassDesc.of("OddBytecode");
    static final int LOCALS = 6;
    static long hash;
    static int calls;

    static void see(long value) {
        hash = hash * 31 + value;
        if (++calls % 50 == 0) System.gc();
    }
    static void see(int value) { see((long) value); }
    static void see(Object value) { see(value == null ? -1 : ((int[]) value)[0]); }
    static Object make(int value) { see(value); return new int[] {value}; }
    static int fail(int value) { see(value); throw new IllegalStateException(); }

    static class Writer {
        final Random random;
        final CodeBuilder code;
        final StringBuilder stack = new StringBuilder(); // I, A, or J followed by j
        final char[] locals = new char[LOCALS + 1];

        Writer(Random random, CodeBuilder code) { this.random = random; this.code = code; }

        static TypeKind kind(char c) { return c == 'I' ? TypeKind.INT : c == 'A' ? TypeKind.REFERENCE : TypeKind.LONG; }
        void push(char c) { stack.append(c == 'J' ? "Jj" : "" + c); }
        boolean has(String top) { return stack.toString().endsWith(top); }
        boolean splits(int depth) { return depth <= stack.length() && stack.charAt(stack.length() - depth) != 'j'; }
        char pop() {
            char c = has("j") ? 'J' : stack.charAt(stack.length() - 1);
            stack.setLength(stack.length() - kind(c).slotSize());
            return c;
        }
        void see(char c) { code.invokestatic(SELF, "see", MethodTypeDesc.of(CD_void, kind(c).upperBound())); }

        void step() {
            int n = random.nextInt(LOCALS);
            switch (random.nextInt(stack.isEmpty() ? 5 : 16)) {
                case 0 -> { code.loadConstant(random.nextInt(200) - 100); push('I'); }
                case 1 -> { code.loadConstant(random.nextLong() >> random.nextInt(64)); push('J'); }
                case 2 -> { code.loadConstant(random.nextInt()).invokestatic(SELF, "make", MethodTypeDesc.of(CD_Object, CD_int)); push('A'); }
                case 3, 4 -> { if (locals[n] != 0) { code.loadLocal(kind(locals[n]), n); push(locals[n]); } }
                case 5, 6 -> store(n);
                case 7, 8, 9 -> duplicate(1 + random.nextInt(2), random.nextInt(3));
                case 10 -> { if (splits(1) && splits(2)) { code.swap(); char top = pop(), under = pop(); push(top); push(under); } }
                case 11 -> see(pop());
                case 12 -> compute(n);
                case 13 -> detour();
                case 14 -> { if (splits(2)) { code.pop2(); stack.setLength(stack.length() - 2); } }
                default -> { if (random.nextInt(8) == 0) guard(); }
            }
        }

        void store(int n) {
            code.storeLocal(kind(locals[n] = pop()), n);
            if (locals[n] == 'J') locals[n + 1] = 0;
            if (n > 0 && locals[n - 1] == 'J') locals[n - 1] = 0;
        }

        void duplicate(int count, int skip) {
            if (!splits(count) || !splits(count + skip)) return;
            Opcode[] forms = {Opcode.DUP, Opcode.DUP_X1, Opcode.DUP_X2, Opcode.DUP2, Opcode.DUP2_X1, Opcode.DUP2_X2};
            code.with(StackInstruction.of(forms[(count - 1) * 3 + skip]));
            stack.insert(stack.length() - count - skip, stack.substring(stack.length() - count));
        }

        void compute(int n) {
            if (has("II")) { code.isub(); pop(); }
            else if (has("JjJj")) { code.lsub(); pop(); }
            else if (has("JjI")) { code.lshl(); pop(); }
            else if (has("A")) code.checkcast(CD_Object);
            if (locals[n] == 'I') code.iinc(n, 7);
        }

        /** Jumps ahead, and back to a block that nothing else reaches, past code that is dead. */
        void detour() {
            Label ahead = code.newLabel(), back = code.newLabel(), after = code.newLabel();
            if (has("I")) { code.iflt(after); pop(); }
            code.goto_(ahead).aconst_null().athrow().labelBinding(back);
            code.iconst_1();
            see('I');
            code.goto_(after).labelBinding(ahead).goto_(back).labelBinding(after);
        }

        /** Throws from a call whose result would replace a local that the handler reads. */
        void guard() {
            Label start = code.newBoundLabel(), end = code.newLabel(), target = code.newLabel();
            code.iconst_2().invokestatic(SELF, "fail", MethodTypeDesc.of(CD_int, CD_int)).labelBinding(end).istore(0);
            code.aconst_null().athrow().labelBinding(target).pop().exceptionCatch(start, end, target, ClassDesc.of("java.lang.RuntimeException"));
            stack.setLength(0);
        }

        void write() {
            for (int i = 0; i < 150; i++) step();
            while (!stack.isEmpty()) see(pop());
            for (int n = 0; n < LOCALS; n++) if (locals[n] != 0) { code.loadLocal(kind(locals[n]), n); see(locals[n]); }
            code.return_();
        }
    }

    public static void main(String[] args) throws Throwable {
        int methods = args.length > 0 ? Integer.parseInt(args[0]) : 40;
        for (int seed = 0; seed < methods; seed++) {
            Random random = new Random(seed);
            // The old format needs no stack maps, so its dead code stays as it is.
            ClassFile format = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
            int flags = ClassFile.ACC_STATIC | (seed % 3 == 0 ? ClassFile.ACC_SYNCHRONIZED : 0);
            byte[] bytes = format.build(ClassDesc.of("Odd" + seed), c -> c.withVersion(49, 0)
                .withMethodBody("run", MTD_void, flags, code -> new Writer(random, code).write()));
            MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("run").invoke(null);
            System.out.println(seed + ": " + hash);
        }
    }
}
