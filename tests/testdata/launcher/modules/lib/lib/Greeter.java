package lib;

public class Greeter {
    public static String greeting() {
        return "hello from";
    }
}
