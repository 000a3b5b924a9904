// A thread that cannot be made is a catchable error, and others can be started afterwards.
// stress: 2000
// flags: -Xlog:disable
public class HugeStack {
    static void start(long stackSize) throws InterruptedException {
        Thread thread = new Thread(null, () -> System.out.println("runs"), "worker", stackSize);
        try {
            thread.start();
            thread.join();
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
        System.out.println(thread.getState() + " " + thread.isAlive());
    }

    public static void main(String[] args) throws InterruptedException {
        start(1L << 50);
        start(1);
        start(0);
    }
}
