import jdk.internal.vm.annotation.ReservedStackAccess;

/** A @ReservedStackAccess method that has begun also ends, though its calls go deep. It needs the boot class path. */
public class Reserved {
    static int begun, ended, tries;

    static void nest(int depth) { if (depth > 0) nest(depth - 1); }

    @ReservedStackAccess
    static void critical() {
        begun++;
        nest(40);
        ended++;
    }

    static void descend() {
        try { descend(); } catch (StackOverflowError e) { }
        if (tries++ < 200) critical();
    }

    public static void main(String[] args) {
        descend();
        System.out.println("cut short: " + (begun - ended) + ", begun: " + (begun > 100));
    }
}
