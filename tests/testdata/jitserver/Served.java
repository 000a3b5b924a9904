import java.io.*;
import java.lang.instrument.*;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.concurrent.*;
import java.util.function.*;

/** A client of a JIT server. It answers each line of input with one of output. */
public class Served {
    static final int FACTOR = Integer.getInteger("factor", 1);
    static final String UNIT = System.getProperty("unit", "");
    static final IntUnaryOperator RATE = new Rate();
    static Instrumentation instrumentation;
    static Object plugin;
    static int assertions;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static int folded(int x) { assert ++assertions > 0; return x * FACTOR + UNIT.length(); }
    static int rated(int x) { return RATE.applyAsInt(x); }
    static int joined(int x) { return ("x" + x).length(); }

    static long sum(IntUnaryOperator f) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += f.applyAsInt(i % 10);
        return sum;
    }

    static Object serve(String command, String argument) throws Exception {
        switch (command) {
            case "folded": return sum(Served::folded) + " " + assertions;
            case "rated": return sum(Served::rated);
            case "joined": return sum(Served::joined);
            case "load": // another class called Rate, which is new to the server each time
                plugin = new URLClassLoader(new URL[] {Path.of(argument).toUri().toURL()}, null).loadClass("Rate").getConstructor().newInstance();
                return ((LongSupplier) plugin).getAsLong();
            case "unload":
                var gone = new WeakReference<>(plugin.getClass());
                for (plugin = null; gone.get() != null; ) System.gc();
                return "unloaded";
            case "redefine":
                instrumentation.redefineClasses(new ClassDefinition(Rate.class, Files.readAllBytes(Path.of(argument, "Rate.class"))));
                return "redefined";
        }
        throw new IllegalArgumentException(command);
    }

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        FutureTask<Object> begun = null;
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = (line + " ").split(" ", 2);
            String rest = words[1].trim();
            if (words[0].equals("begin")) {
                Thread.ofPlatform().daemon().start(begun = new FutureTask<>(() -> serve(rest, "")));
                System.out.println("begun");
            } else {
                System.out.println(words[0].equals("join") ? begun.get() : serve(words[0], rest));
            }
        }
    }
}
