import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.FunctionDescriptor;

/** Compiled code's null checks still work after C has put the VM's SIGSEGV handler back with signal(). */
public class BorrowedSignal {
    static int length(int[] array) { return array.length; }

    public static void main(String[] args) throws Throwable {
        int[] array = {1};
        for (int i = 0; i < 100_000; i++) length(array);
        System.out.println("faulted " + Foreign.down("faults", FunctionDescriptor.of(JAVA_INT, JAVA_LONG)).invoke(8L));
        try {
            length(null);
        } catch (NullPointerException e) {
            System.out.println("caught");
        }
    }
}
