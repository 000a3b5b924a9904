/** A virtual thread that is suspended before it first runs keeps its empty stack when the only carrier gets to it. */
public class Unstarted extends Tool {
    static volatile boolean spinning, released;

    public static void main(String[] args) throws Exception {
        Thread.startVirtualThread(() -> {
            for (spinning = true; !released; ) Thread.onSpinWait();
        });
        while (!spinning) Thread.yield();
        Thread waiting = Thread.startVirtualThread(() -> {});
        suspend(waiting, true);
        String before = stack(waiting);
        released = true;
        boolean moved = false;
        for (int look = 0; look < 200; look++) {
            moved |= !stack(waiting).equals(before);
            Thread.sleep(1);
        }
        suspend(waiting, false);
        waiting.join();
        say("moved: " + moved);
    }
}
