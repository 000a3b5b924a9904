import java.util.Arrays;
import java.util.TreeSet;

/** Prints what the launcher passed on. */
public class Show {
    public static void main(String[] args) throws Exception {
        System.out.println("arguments: " + Arrays.toString(args));
        for (String key : new TreeSet<>(System.getProperties().stringPropertyNames())) {
            if (key.startsWith("t.") || key.equals("java.class.path") || key.equals("sun.java.command")) {
                System.out.println(key + ": " + System.getProperty(key));
            }
        }
        try (var note = Show.class.getResourceAsStream("/note.txt")) {
            System.out.println("note: " + (note == null ? "none" : new String(note.readAllBytes())));
        }
        boolean asserting = false;
        assert asserting = true;
        System.out.println("assertions: " + asserting);
    }
}
