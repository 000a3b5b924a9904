import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.*;
import java.util.concurrent.*;

/** The signal handlers of a C library, and upcall stubs as handlers. Its arguments are signals to chain to. */
public class Handlers {
    static final int ALRM = 14, URG = 23, VTALRM = 26, WINCH = 28, IO = 29, REAL_TIME = 40;

    static final FunctionDescriptor HANDLER = FunctionDescriptor.ofVoid(JAVA_INT), INSTALLER = FunctionDescriptor.ofVoid(JAVA_INT, ADDRESS);
    static final MethodHandle HEARD = Foreign.down("times_heard", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle RAISE = Foreign.down("raise", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle SELF = Foreign.down("pthread_self", FunctionDescriptor.of(JAVA_LONG));
    static final MethodHandle KILL = Foreign.down("pthread_kill", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT));

    static final BlockingQueue<String> calls = new LinkedBlockingQueue<>();
    static volatile long worker;
    static volatile boolean working = true;

    static void simple(int signal) { calls.add("signal " + signal); }

    static void withInfo(int signal, MemorySegment info, MemorySegment context) {
        calls.add("signal " + info.reinterpret(128).get(JAVA_INT, 0) + " from here " + (info.reinterpret(128).get(JAVA_INT, 16) == ProcessHandle.current().pid()));
    }

    /** Spends its time in the VM's own code as well as in compiled code. */
    static void work() {
        try {
            worker = (long) SELF.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        Map<String, Integer> map = new HashMap<>();
        for (int i = 0; working; i++) map.put(("k" + i % 2000).intern(), i);
    }

    static void disturb(int signal) throws Throwable {
        for (int before = (int) HEARD.invoke(signal); (int) HEARD.invoke(signal) < before + 20; Thread.sleep(1)) KILL.invoke(worker, signal);
        System.out.println("heard " + signal);
    }

    public static void main(String[] args) throws Throwable {
        Thread thread = Thread.ofPlatform().start(Handlers::work);
        while (worker == 0) Thread.sleep(1);
        disturb(VTALRM);
        for (int signal : new int[] {ALRM, URG}) {
            Foreign.down("install_plain", HANDLER).invoke(signal);
            disturb(signal);
        }

        System.out.println("EPIPE " + Foreign.down("write_fails_on_own_thread", FunctionDescriptor.of(JAVA_INT)).invoke());
        MethodHandle await = Foreign.down("is_interrupted_awaiting", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
        for (int i = 0; i < 3; i++) System.out.println("EINTR " + await.invoke((int) new ProcessBuilder("sleep", "0.1").start().pid()));

        for (String signal : args) {
            Foreign.down("install_chaining", HANDLER).invoke(Integer.parseInt(signal));
            disturb(Integer.parseInt(signal));
        }

        MemorySegment simple = Foreign.up(Handlers.class, "simple", HANDLER, Arena.global());
        Foreign.down("signal", INSTALLER).invoke(WINCH, simple);
        Foreign.down("install_telling", INSTALLER).invoke(IO, simple);
        Foreign.down("install_with_info", INSTALLER).invoke(REAL_TIME,
                Foreign.up(Handlers.class, "withInfo", FunctionDescriptor.ofVoid(JAVA_INT, ADDRESS, ADDRESS), Arena.global()));
        for (int signal : new int[] {WINCH, IO, REAL_TIME}) {
            RAISE.invoke(signal);
            System.out.println(calls.take());
            if (Boolean.getBoolean("inJava")) { // which HotSpot does not survive
                KILL.invoke(worker, signal);
                System.out.println("in Java, " + calls.take());
            }
        }
        working = false;
        thread.join();
    }
}
