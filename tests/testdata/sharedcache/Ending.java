/** Ends in the way that its argument names. */
public class Ending {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException();
            default -> {
                System.err.println("waiting");
                System.in.read();
            }
        }
    }
}
