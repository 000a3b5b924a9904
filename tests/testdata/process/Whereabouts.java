import java.nio.file.Path;

/** Says which VM and Java home it has. With an argument, so does a child started from that home. */
public class Whereabouts {
    public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home");
        System.out.println(System.getProperty("java.vm.name").split(" ")[0] + " in " + home);
        if (args.length > 0)
            new ProcessBuilder(Path.of(home, "bin", "java").toString(), "-cp", System.getProperty("java.class.path"), "Whereabouts").inheritIO().start().waitFor();
    }
}
