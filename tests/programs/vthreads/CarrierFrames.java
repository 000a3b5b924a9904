// flags: -XX:+UnlockDiagnosticVMOptions -XX:+ShowCarrierFrames
// The flag adds the carrier's frames to an exception's trace, and to no other view of a virtual thread's stack.
import java.util.Arrays;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

public class CarrierFrames {
    static boolean hasPool(Stream<StackTraceElement> trace) {
        return trace.anyMatch(e -> e.getClassName().equals(ForkJoinPool.class.getName()));
    }

    static volatile boolean done;

    public static void main(String[] args) throws InterruptedException {
        Thread.startVirtualThread(() -> {
            Thread.yield();
            System.out.println("exception " + hasPool(Arrays.stream(new Error().getStackTrace())));
            boolean walked = StackWalker.getInstance().walk(s -> hasPool(s.map(StackWalker.StackFrame::toStackTraceElement)));
            System.out.println("walker " + walked);
        }).join();

        Thread parked = Thread.startVirtualThread(() -> {
            while (!done) LockSupport.park();
        });
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("parked " + hasPool(Arrays.stream(parked.getStackTrace())));
        done = true;
        LockSupport.unpark(parked);
    }
}
