/** Exits with the status in its argument, or throws if that is not a number. */
public class Exits {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.exit(Integer.parseInt(args[0]));
    }
}
