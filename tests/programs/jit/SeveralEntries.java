// flags: -XX:CompileCommand=quiet -XX:CompileCommand=exclude,jdk.internal.classfile.*::* -XX:CompileCommand=exclude,java.lang.classfile.*::*
// stress: 20000
// Loops with several entries, which javac never makes: coroutines as Kotlin compiles them, and state machines of gotos.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

public class SeveralEntries {
    public interface Machine {
        /** A state machine takes limit steps. A coroutine suspends at about one point in limit + 1, and leaves its next entry in saved[0]. */
        long run(int entry, int limit, long hash, long[] saved, Object[] references);
    }

    static final int ENTRY = 1, LIMIT = 2, HASH = 3, SAVED = 5, REFERENCES = 6, FIRST_LOCAL = 7, SLOTS = 64;
    static final TypeKind[] KINDS = {TypeKind.INT, TypeKind.LONG, TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.REFERENCE};
    static final Random random = new Random(1);

    /** A reference is to an int[1]. */
    record Local(int slot, TypeKind kind) {
        static Local any(int index) { return new Local(FIRST_LOCAL + 2 * index, KINDS[random.nextInt(KINDS.length)]); }

        void initialize(CodeBuilder code) {
            if (kind == TypeKind.REFERENCE) {
                code.iconst_1().newarray(TypeKind.INT).dup().iconst_0().lload(HASH).l2i().iastore();
            } else {
                code.lload(HASH).loadConstant(44).lshr().conversion(TypeKind.LONG, kind);
            }
            code.storeLocal(kind, slot);
        }

        /** Adds the local to the hash, and changes it. */
        void use(CodeBuilder code) {
            code.lload(HASH).loadConstant(31L).lmul().loadLocal(kind, slot);
            if (kind == TypeKind.REFERENCE) code.iconst_0().iaload().i2l();
            else code.conversion(kind, TypeKind.LONG);
            code.ladd().lstore(HASH);
            switch (kind) {
                case INT -> code.iinc(slot, 1 + random.nextInt(9));
                case LONG -> code.lload(slot).lload(HASH).loadConstant(7).lushr().lxor().lstore(slot);
                case FLOAT -> code.fload(slot).loadConstant(-0.75f).fmul().loadConstant(100f).fadd().fstore(slot);
                case DOUBLE -> code.dload(slot).loadConstant(1.25).dadd().dstore(slot);
                default -> code.aload(slot).iconst_0().lload(HASH).l2i().iastore();
            }
        }

        void save(CodeBuilder code) {
            code.aload(kind == TypeKind.REFERENCE ? REFERENCES : SAVED).loadConstant(slot).loadLocal(kind, slot);
            switch (kind) {
                case REFERENCE -> code.aastore();
                case INT, LONG -> code.conversion(kind, TypeKind.LONG).lastore();
                default -> code.conversion(kind, TypeKind.DOUBLE).invokestatic(CD_Double, "doubleToRawLongBits", MethodTypeDesc.of(CD_long, CD_double)).lastore();
            }
        }

        void restore(CodeBuilder code) {
            code.aload(kind == TypeKind.REFERENCE ? REFERENCES : SAVED).loadConstant(slot);
            switch (kind) {
                case REFERENCE -> code.aaload().checkcast(CD_int.arrayType());
                case INT, LONG -> code.laload().conversion(TypeKind.LONG, kind);
                default -> code.laload().invokestatic(CD_Double, "longBitsToDouble", MethodTypeDesc.of(CD_double, CD_long)).conversion(TypeKind.DOUBLE, kind);
            }
            code.storeLocal(kind, slot);
        }
    }

    /** Stirs the hash, and pushes 24 of its best bits. */
    static CodeBuilder draw(CodeBuilder code) {
        return code.lload(HASH).loadConstant(6364136223846793005L).lmul().loadConstant((long) random.nextInt()).ladd().dup2().lstore(HASH).loadConstant(40).lushr().l2i();
    }

    /** Jumps to the label that the int on the stack selects. */
    static void select(CodeBuilder code, List<Label> labels) {
        List<SwitchCase> cases = new ArrayList<>();
        for (Label label : labels) cases.add(SwitchCase.of(cases.size(), label));
        code.tableswitch(labels.getFirst(), cases);
    }

    record State(Label label, List<Local> live) {
        void enter(CodeBuilder code, List<Local> liveBefore) {
            for (Local local : live) if (!liveBefore.contains(local)) local.initialize(code);
            code.goto_(label);
        }
    }

    static void stateMachine(CodeBuilder code, int size) {
        Local[] usual = {Local.any(0), Local.any(1), Local.any(2), Local.any(3), Local.any(4)};
        List<State> states = new ArrayList<>();
        List<Label> entries = new ArrayList<>();
        for (int s = 0; s < size; s++) {
            List<Local> live = new ArrayList<>();
            for (Local local : usual) if (random.nextInt(size > 30 ? 4 : 2) == 0) live.add(local);
            live.add(Local.any(usual.length)); // one slot changes its kind from state to state
            states.add(new State(code.newLabel(), live));
            entries.add(code.newLabel());
        }
        select(code.iload(ENTRY), entries);
        for (int s = 0; s < size; s++) states.get(s).enter(code.labelBinding(entries.get(s)), List.of());
        Label end = code.newLabel();
        for (int s = 0; s < size; s++) {
            State state = states.get(s);
            code.labelBinding(state.label);
            for (Local local : state.live) local.use(code);
            code.iinc(LIMIT, -1).iload(LIMIT).iflt(end);
            Label onward = code.newLabel();
            draw(code).loadConstant(random.nextInt(4) == 0 ? 1023 : 1).iand().ifne(onward);
            states.get(random.nextInt(size)).enter(code, state.live);
            states.get((s + 1) % size).enter(code.labelBinding(onward), state.live);
        }
        code.labelBinding(end).lload(HASH).lreturn();
    }

    static void coroutine(CodeBuilder code, int depth) {
        Label dispatch = code.newLabel(), start = code.newLabel();
        List<State> points = new ArrayList<>();
        code.goto_(dispatch).labelBinding(start);
        loop(code, depth, List.of(), points);
        code.aload(SAVED).iconst_0().lconst_0().lastore().lload(HASH).lreturn();

        List<Label> entries = new ArrayList<>(List.of(start));
        for (State point : points) {
            entries.add(code.newBoundLabel());
            for (Local local : point.live) local.restore(code);
            code.goto_(point.label);
        }
        select(code.labelBinding(dispatch).iload(ENTRY), entries);
    }

    /** Loops that follow each other use the same slots for locals of other kinds. */
    static void loop(CodeBuilder code, int depth, List<Local> outer, List<State> points) {
        List<Local> live = new ArrayList<>(outer);
        for (int n = 1 + random.nextInt(2); n > 0; n--) {
            live.add(Local.any(live.size()));
            live.getLast().initialize(code);
        }
        List<Local> used = List.copyOf(live.subList(outer.size(), live.size()));
        int counter = FIRST_LOCAL + 2 * live.size();
        live.add(new Local(counter, TypeKind.INT));
        Label done = code.newLabel(), head = code.iconst_0().istore(counter).newBoundLabel();
        code.iload(counter).loadConstant(depth == 1 ? 4 + random.nextInt(4) : 2).if_icmpge(done);
        for (int part = 1 + random.nextInt(2); part > 0; part--) {
            used.get(random.nextInt(used.size())).use(code);
            if (depth > 1) loop(code, depth - 1, live, points);
            if (depth == 1 || random.nextBoolean()) suspend(code, live, points);
            used.getLast().use(code);
        }
        // The counter indexes an array, so its range matters on every way into the loop.
        code.lload(HASH).aload(SAVED).iload(counter).loadConstant(SLOTS - 8).iadd().laload().ladd().lstore(HASH);
        code.iinc(counter, 1).goto_(head).labelBinding(done);
    }

    static void suspend(CodeBuilder code, List<Local> live, List<State> points) {
        Label resume = code.newLabel();
        points.add(new State(resume, live));
        draw(code).loadConstant(1 << 24).ior().iload(LIMIT).iand().ifne(resume);
        for (Local local : live) local.save(code);
        code.aload(SAVED).iconst_0().loadConstant((long) points.size()).lastore().lload(HASH).lreturn().labelBinding(resume);
    }

    static Machine define(String name, Consumer<CodeBuilder> body) throws ReflectiveOperationException {
        var type = MethodTypeDesc.of(CD_long, CD_int, CD_int, CD_long, CD_long.arrayType(), CD_Object.arrayType());
        byte[] bytes = ClassFile.of().build(ClassDesc.of("SeveralEntries" + name), c -> c
            .withInterfaceSymbols(ClassDesc.of(Machine.class.getName()))
            .withMethodBody(INIT_NAME, MTD_void, 0, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
            .withMethodBody("run", type, ClassFile.ACC_PUBLIC, body));
        return (Machine) MethodHandles.lookup().defineClass(bytes).getDeclaredConstructor().newInstance();
    }

    static long finish(Machine coroutine, int limit, long hash, long[] saved, Object[] references) {
        do hash = coroutine.run((int) saved[0], limit, hash, saved, references); while (saved[0] != 0);
        return hash;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int size : new int[] {3, 4, 5, 8, 13, 24, 60}) {
            Machine machine = define("States" + size, code -> stateMachine(code, size));
            long hash = size;
            // Half of the entries are first taken when the code is hot.
            for (int call = 0; call < 12_000; call++) hash = machine.run(call % (call < 9_000 ? size / 2 + 1 : size), 30, hash, null, null);
            Machine replaced = define("LongRun" + size, code -> stateMachine(code, size));
            System.out.println(size + " states: " + hash + " " + replaced.run(size - 1, 400_000, hash, null, null));
        }
        long[] saved = new long[SLOTS];
        for (int i = 1; i < SLOTS; i++) saved[i] = i * i;
        Object[] references = new Object[SLOTS];
        for (int n = 0; n < 9; n++) {
            int depth = 1 + n % 3, calm = n < 6 ? 0 : 2_000; // the last ones are hot before they first suspend
            Machine coroutine = define("Coroutine" + n, code -> coroutine(code, depth));
            long hash = n;
            for (int call = 0; call < 4_000; call++) {
                long straight = finish(coroutine, -1, hash, saved, references);
                hash = finish(coroutine, call < calm ? -1 : call % 2 == 0 ? 3 : 15, hash, saved, references);
                if (hash != straight) throw new AssertionError("suspending changes the result of coroutine " + n + " in call " + call);
            }
            System.out.println("coroutine " + n + ": " + hash);
        }
    }
}
