package troupeload;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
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

    private static String run(Target target) throws Stop, IOException {
        System.load(setting("driver"));
        target.setUp();
        try {
            connect(target);
            startCollecting(Long.parseLong(setting("collect-every")));
            long calls = Driver.run();
            if (calls < 0) {
                throw new Stop("broken", Long.toString(-calls));
            }
            return target.passes(calls) ? "finished" : "wrong";
        } finally {
            target.tearDown();
        }
    }

    private static void connect(Target target) throws IOException {
        int[] sizes = new int[target.method.getParameterCount() + 1]; // the check also takes the result
        Class<?>[] types = target.method.getParameterTypes();
        int threads = Integer.parseInt(setting("threads"));
        for (int parameter = 0; parameter < types.length; parameter++) {
            String contents = setting("contents" + parameter), size = setting("buffer" + parameter);
            if (!contents.isEmpty()) {
                ByteBuffer memory = read(contents); // which no call changes, so the threads share it
                sizes[parameter] = memory.capacity();
                for (int thread = 0; thread < threads; thread++) {
                    Driver.setBuffer(thread, parameter, memory, memory);
                }
            }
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
        connect(Driver.TARGET, target.method, target.receiver, sizes);
        if (target.callCheck != null) {
            connect(Driver.CHECK, target.callCheck, target.receiver, sizes);
        }
    }

    private static ByteBuffer read(String path) throws IOException {
        try (var file = new FileInputStream(path)) {
            byte[] bytes = file.readAllBytes();
            return ByteBuffer.allocateDirect(bytes.length).put(bytes);
        }
    }

    private static void connect(int which, Method method, Object receiver, int[] sizes) {
        long stub = setting("via").equals("jni") ? 0 : Upcalls.stub(method, receiver, sizes);
        Driver.setCallback(which, Target.isStatic(method) ? method.getDeclaringClass() : receiver, method, stub);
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
}
