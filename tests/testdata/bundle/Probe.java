import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.security.MessageDigest;
import java.time.*;
import java.util.*;
import javax.crypto.Cipher;

/** Uses each kind of file that a runtime has. It prints the same from a bundle as from a JDK. */
public class Probe {
    public static void main(String[] args) throws Exception {
        if (args.length == 1 && args[0].equals("child")) {
            System.exit(7);
        }
        System.out.println(List.of(args) + "\n" + report());
        if (args.length > 0 && args[0].equals("spawn")) {
            String self = System.getProperty("self");
            System.out.println("child " + new ProcessBuilder(self, "child").inheritIO().start().waitFor());
        }
    }

    public static String report() throws Exception {
        List<Object> lines = new ArrayList<>();
        lines.add(System.getProperty("greeting"));
        try (InputStream note = Probe.class.getResourceAsStream("/note.txt")) {
            lines.add(new String(note.readAllBytes()));
        }
        lines.add(Instant.EPOCH.atZone(ZoneId.of("Asia/Kolkata")));
        lines.add(String.format(Locale.GERMANY, "%,.2f", 1234.5));
        lines.add(Cipher.getMaxAllowedKeyLength("AES")); // which lists a folder of policies
        lines.add(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest("é".getBytes("IBM1047"))));
        lines.add(Class.forName("java.sql.Date").getModule());
        lines.add(Files.isRegularFile(Path.of(URI.create("jrt:/java.base/java/lang/Object.class"))));

        Path legal = Path.of(System.getProperty("java.home"), "legal", "java.base");
        lines.add(Files.readAllLines(legal.resolve("LICENSE")).getFirst().strip());
        lines.add(new TreeSet<>(List.of(legal.toFile().list())));
        try (var files = Files.walk(legal)) {
            lines.add(files.count());
        }
        lines.add(Files.exists(legal.resolve("absent")));
        return lines.toString();
    }
}
