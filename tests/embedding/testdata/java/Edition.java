/** The tests of redefinition respell its constants. */
public class Edition {
    public static String name() { return "first"; }
}
