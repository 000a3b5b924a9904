/** The memory model lets this loop spin for ever, but on HotSpot onSpinWait makes it read the flag again. */
public class SpinHint {
    static boolean done;
    static long progress;

    static long spin(long most) {
        long turns = 0;
        for (; !done && turns < most; turns++) {
            progress = turns;
            Thread.onSpinWait();
        }
        return turns;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 10_000; i++) {
            done = i % 2 == 0;
            spin(10);
        }
        Thread spinner = Thread.ofPlatform().start(() -> spin(Long.MAX_VALUE));
        while (progress < 2_000_000) Thread.sleep(1); // enough for the loop to be optimized
        done = true;
        spinner.join();
        System.out.println("the loop has ended");
    }
}
