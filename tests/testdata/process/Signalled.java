import sun.misc.Signal;

/** Says that it is ready, and waits for signals. Its arguments name those that it handles. */
public class Signalled {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        for (String name : args) {
            try {
                Signal.handle(new Signal(name), signal -> {
                    System.out.println("handled " + signal);
                    System.exit(7);
                });
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        System.out.println("ready");
        Thread.sleep(60_000);
    }
}
