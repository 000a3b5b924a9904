// What the verifier leaves to run time is still checked once a call is quickened or compiled:
// the interface that a call names, a handle that is null, and the pairing of locks.
// stress: 20000
import module java.base;
import java.lang.classfile.Label;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class LateChecks {
    public interface Base { int size(); }
    public interface Derived extends Base {}
    public record OnlyBase(int size) implements Base {}
    public record One(int size) implements Derived {}
    public record Two(int size) implements Derived {}
    public record Three(int size) implements Derived {}

    static final ClassDesc DERIVED = Derived.class.describeConstable().get(), CONSUMER = Consumer.class.describeConstable().get();

    /** Makes a Consumer whose method has that body, and tells how each run of calls ends. */
    @SuppressWarnings("unchecked")
    static void run(String label, int flags, Consumer<CodeBuilder> body, Object... arguments) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Made"), c -> c.withInterfaceSymbols(CONSUMER)
                .withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, b -> b.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("accept", MethodTypeDesc.of(CD_void, CD_Object), ACC_PUBLIC | flags, body));
        var made = (Consumer<Object>) MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
        Map<String, Integer> outcomes = new TreeMap<>();
        for (int i = 0; i < 200; i++) {
            Object argument = arguments[i % 50 == 49 ? arguments.length - 1 : i % Math.max(arguments.length - 1, 1)];
            String outcome = "returns";
            try {
                made.accept(argument);
            } catch (RuntimeException | LinkageError e) {
                outcome = e.getClass().getName();
            }
            outcomes.merge(Thread.holdsLock(made) || argument != null && Thread.holdsLock(argument) ? "still locked" : outcome, 1, Integer::sum);
        }
        System.out.println(label + " " + outcomes);
    }

    static void interfaces() throws Exception {
        for (String name : List.of("size", "hashCode")) {
            Consumer<CodeBuilder> call = b -> b.aload(1).invokeinterface(DERIVED, name, MethodTypeDesc.of(CD_int)).return_();
            run(name + " of one", 0, call, new One(1), new OnlyBase(0));
            run(name + " of three", 0, call, new One(1), new Two(2), new Three(3), new OnlyBase(0));
        }
    }

    static void locks() throws Exception {
        Object lock = new Object();
        run("returns holding", 0, b -> b.aload(1).monitorenter().return_(), lock, null);
        run("holds twice", ACC_SYNCHRONIZED, b -> b.aload(1).monitorenter().aload(1).monitorenter().aload(1).monitorexit().return_(), lock);
        run("throws holding", 0, b -> b.aload(1).monitorenter().aload(1).checkcast(CD_String).aload(1).monitorexit().return_(), "", lock);
        run("crossed", 0, b -> b.aload(0).monitorenter().aload(1).monitorenter().aload(1).checkcast(CD_String).aload(0).monitorexit().aload(1).monitorexit().return_(), "", null);
        run("lets go of its own", ACC_SYNCHRONIZED, b -> b.aload(0).monitorexit().aload(0).monitorenter().return_(), lock);
        run("loses its own", ACC_SYNCHRONIZED, b -> b.aload(0).monitorexit().return_(), lock);
        run("leaves a new object", 0, b -> b.new_(CD_Object).dup().invokespecial(CD_Object, INIT_NAME, MTD_void).monitorexit().return_(), lock);
        run("sometimes", 0, b -> {
            Label skip = b.newLabel();
            b.aload(1).monitorenter().aload(1).instanceOf(CD_String).ifeq(skip).aload(1).monitorexit().labelBinding(skip).return_();
        }, "", lock);
    }

    static int call(MethodHandle handle) throws Throwable { return (int) handle.invokeExact(); }

    public static void main(String[] args) throws Throwable {
        interfaces();
        locks();
        MethodHandle one = MethodHandles.constant(int.class, 1);
        for (int i = 1; i <= 200; i++) {
            try {
                call(i % 50 == 0 ? null : one);
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getMethodName() + ": " + e.getMessage());
            }
        }
    }
}
