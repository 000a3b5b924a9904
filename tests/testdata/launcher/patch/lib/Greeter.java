package lib;

public class Greeter {
    public static String greeting() {
        return "patched, in";
    }
}
