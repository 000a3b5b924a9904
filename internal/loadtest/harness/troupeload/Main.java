package troupeload;

import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Prepares one run and hands it to the driver, or else only describes the target.
 *
 * <p>The arguments are settings, as name=value. The answer goes to a file, since the
 * standard streams are the target's. It is one word, a space, and the details.
 */
public final class Main {
    private static final Map<String, String> SETTINGS = new HashMap<>();

    private Main() {}

    /** Ends the harness early, with an answer. */
    static final class Stop extends Exception {
        private static final long serialVersionUID = 1;

        Stop(String word, String details) {
            super(word + " " + details);
        }
    }

    /** Returns a setting, which is empty if it was not given. */
    static String setting(String name) {
        return SETTINGS.getOrDefault(name, "");
    }

    public static void main(String[] args) throws IOException {
        for (String arg : args) {
            int equals = arg.indexOf('=');
            SETTINGS.put(arg.substring(0, equals), arg.substring(equals + 1));
        }
        String answer;
        try {
            var target = new Target();
            answer = setting("driver").isEmpty() ? "described " + target.describe() : run(target);
        } catch (Stop stop) {
            answer = stop.getMessage();
        }
        try (var file = new FileOutputStream(setting("answer"))) {
            file.write(answer.getBytes(StandardCharsets.UTF_8));
        }
        System.exit(0); // whatever threads the target has left running
    }

    private static String run(Target target) throws Stop {
        System.load(setting("driver"));
        target.initialize();
        call(target.setup);
        try {
            connect(target);
            startCollecting(Long.parseLong(setting("collect-every")));
            long calls = Driver.run();
            if (calls < 0) {
                throw new Stop("broken", Long.toString(-calls));
            }
            return passes(target.finalCheck, calls) ? "finished" : "wrong";
        } finally {
            call(target.teardown);
        }
    }

    private static void connect(Target target) {
        int[] sizes = new int[target.method.getParameterCount() + 1]; // the check also takes the result
        Class<?>[] types = target.method.getParameterTypes();
        int threads = Integer.parseInt(setting("threads"));
        for (int parameter = 0; parameter < types.length; parameter++) {
            String size = setting("buffer" + parameter);
            if (size.isEmpty()) {
                continue;
            }
            sizes[parameter] = Integer.parseInt(size);
            for (int thread = 0; thread < threads; thread++) {
                var memory = ByteBuffer.allocateDirect(sizes[parameter]).order(ByteOrder.nativeOrder());
                Object argument = types[parameter] == MemorySegment.class ? MemorySegment.ofBuffer(memory) : memory;
                Driver.setBuffer(thread, parameter, memory, argument);
            }
        }
        connect(Driver.TARGET, target.method, sizes);
        if (target.callCheck != null) {
            connect(Driver.CHECK, target.callCheck, sizes);
        }
    }

    private static void connect(int which, Method method, int[] sizes) {
        long stub = setting("via").equals("jni") ? 0 : Upcalls.stub(method, sizes);
        Driver.setCallback(which, method.getDeclaringClass(), method, stub);
    }

    private static void startCollecting(long nanosBetween) {
        if (nanosBetween == 0) {
            return;
        }
        var collector = new Thread("troupe-load collector") {
            @Override
            public void run() {
                while (true) {
                    LockSupport.parkNanos(nanosBetween);
                    System.gc();
                }
            }
        };
        collector.setDaemon(true);
        collector.start();
    }

    private static boolean passes(Method check, long calls) throws Stop {
        return check == null || (boolean) (check.getParameterCount() == 0 ? call(check) : call(check, calls));
    }

    private static Object call(Method method, Object... args) throws Stop {
        try {
            return method == null ? null : method.invoke(null, args);
        } catch (InvocationTargetException e) {
            e.getCause().printStackTrace();
            throw new Stop("threw", method.getName() + " threw " + e.getCause());
        } catch (IllegalAccessException e) {
            throw new AssertionError("Target makes every method accessible", e);
        }
    }
}
