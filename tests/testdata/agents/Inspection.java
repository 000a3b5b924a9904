import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

interface SubjectFace { int CONSTANT = 1; void act(); }
class SubjectBase { Object inherited; int number = 5; }
class SubjectNode<T> extends SubjectBase implements SubjectFace {
    static Object shared;
    volatile List<T> items;
    Object next;
    public synchronized void act() { Runnable r = () -> items.clear(); }
    static native long outside(double d);
    <U> U pick(U first, long... rest) { return first; }
}
class SubjectLock {
    synchronized void hold(Object inner) { synchronized (inner) { synchronized (this) { Tool.say(Tool.monitors(null)); } } }
}

/** What a profiler asks about classes, threads, monitors and the heap. */
public class Inspection extends Tool {
    public static void main(String[] args) throws Exception {
        new SubjectNode<String>();
        for (Class<?> c : List.of(SubjectNode.class, SubjectFace.class, SubjectNode[].class, int.class)) printClass(c);
        printErrors();
        Thread agent = new Thread("agent");
        printRawMonitors(agent);
        agent.join();
        threads(Thread.ofPlatform().group(new ThreadGroup("team")).priority(3));
        threads(Thread.ofVirtual());
        monitors();
        undeclaredVariables();
        say(countFields(Class.forName("jdk.internal.reflect.ConstantPool")) + " fields");
        heap();
    }

    static void threads(Thread.Builder builder) throws Exception {
        var lock = new SubjectLock();
        var held = new SubjectBase();
        Thread t = builder.name("worker").unstarted(() -> {
            LockSupport.park();
            synchronized (held) {
                synchronized (lock) {
                    try { lock.wait(100_000); } catch (InterruptedException e) {}
                }
            }
        });
        System.out.printf("%s: new %x%n", describe(t), state(t));
        synchronized (lock) {
            t.start();
            await(t, Thread.State.WAITING);
            System.out.printf("parked %x %s%n", state(t), stack(t));
            LockSupport.unpark(t);
            await(t, Thread.State.BLOCKED);
            System.out.printf("blocked %x %s; %s%n", state(t), monitors(t), usage(lock));
        }
        await(t, Thread.State.TIMED_WAITING);
        System.out.printf("waiting %x %s; %s%n", state(t), monitors(t), usage(lock));
        t.interrupt();
        t.join();
        System.out.printf("%s: ended %x%n", describe(t), state(t));
    }

    static void monitors() throws Exception {
        var lock = new SubjectLock();
        lock.hold(new SubjectBase());
        handWritten(lock);
        Thread t = new Thread(() -> { synchronized (lock) { try { lock.wait(1); } catch (InterruptedException e) {} } });
        for (int event : new int[] {WAIT, WAITED, CONTENDING, CONTENDED}) enable(event, true, null);
        synchronized (lock) {
            t.start();
            while (count(CONTENDING) == 0) Thread.sleep(1);
        }
        t.join();
        for (int event : new int[] {WAIT, WAITED, CONTENDING, CONTENDED}) enable(event, false, null);
    }

    /** Locks with no handler that unlocks, as javac never does. */
    static void handWritten(Object lock) throws Exception {
        var type = MethodTypeDesc.of(CD_String, CD_Object);
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Bare"), c -> c.withMethodBody("lock", type, ClassFile.ACC_STATIC, code -> code
            .aload(0).monitorenter()
            .aconst_null().invokestatic(ClassDesc.of("Tool"), "monitors", MethodTypeDesc.of(CD_String, ClassDesc.of("java.lang.Thread")))
            .aload(0).monitorexit().areturn()));
        say(method(java.lang.invoke.MethodHandles.lookup().defineClass(bytes), "lock").invoke(null, lock));
    }

    /** A method with no table of variables calls readCaller. */
    static void undeclaredVariables() throws Exception {
        var type = MethodTypeDesc.of(CD_void, CD_float, CD_Object, CD_double);
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Undeclared"), c -> c.withMethodBody("run", type, ClassFile.ACC_STATIC, code -> code
            .invokestatic(ClassDesc.of("Inspection"), "readCaller", MethodTypeDesc.of(CD_void)).return_()));
        method(java.lang.invoke.MethodHandles.lookup().defineClass(bytes), "run").invoke(null, 1.5f, "text", 2.5);
    }

    static void readCaller() {
        int depth = 2; // below Tool.local and this
        say(String.join(", ", local(null, depth, 0, 'I'), local(null, depth, 0, 'J'), local(null, depth, 0, 'L'), local(null, depth, 1, 'I'), local(null, depth, 2, 'J')));
    }

    static void heap() throws Exception {
        SubjectNode<String> first = new SubjectNode<>(), second = new SubjectNode<>();
        Object[] array = {null, second, first};
        first.next = array;
        first.inherited = new int[] {42, 43};
        SubjectNode.shared = new String("text");
        int n = 0;
        for (Object o : new Object[] {first, second, array, first.inherited, SubjectNode.shared, SubjectNode.class, SubjectBase.class, SubjectFace.class}) tag(o, ++n);
        printReferences(first);
        System.out.printf("roots %x %x%n", rootKinds(2) & 1 << 24, rootKinds(5));
        collect();
        printHeap(SubjectNode.class);

        enable(FREE, true, null);
        for (int i = 1; i <= 100; i++) tag(new Object(), i);
        collect();
        enable(FREE, false, null);
        say("freed " + count(FREE));
        java.lang.ref.Reference.reachabilityFence(new Object[] {first, second, array});
    }
}
