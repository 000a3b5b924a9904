/** A library's exit handler looks for the VM, after main has returned or after System.exit. */
public class AfterEnd {
    public static void main(String[] args) {
        System.loadLibrary("subject");
        if (args[0].equals("exit")) System.exit(0);
    }
}
