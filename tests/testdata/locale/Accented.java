/** Prints the characters of a property, as numbers. */
public class Accented {
    public static void main(String[] args) {
        System.out.println(System.getProperty("word").chars().boxed().toList());
    }
}
