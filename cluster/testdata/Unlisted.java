/** A class that no test lists. */
public class Unlisted {
    public static String secret() { return "secret"; }
    public String reveal() { return "secret"; }
}
