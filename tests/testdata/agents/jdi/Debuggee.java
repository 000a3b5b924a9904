import java.util.*;
import java.util.function.IntUnaryOperator;

public class Debuggee {
    record Item(String name, int price) {}
    static final List<Item> ITEMS = new ArrayList<>(List.of(new Item("tea", 3), new Item("pot", 20)));
    static volatile boolean spinning = true;

    static int nap(int millis) throws InterruptedException {
        int before = millis + 1;
        Thread.sleep(millis);
        IntUnaryOperator twice = n -> n * 2;
        return twice.applyAsInt(before);
    }

    static int weigh(Item item, int turn) {
        return item.price() + turn % 3;
    }

    static void warm() {}

    public static void main(String[] args) throws Exception {
        Thread.ofVirtual().name("napper").start(() -> {
            try {
                System.out.println("napped " + nap(5));
            } catch (InterruptedException e) {}
        }).join();
        long sum = 0;
        for (int turn = 0; spinning; turn++) {
            sum += weigh(ITEMS.get(turn & 1), turn);
            if (turn == 300_000) warm();
        }
        System.out.println("spun " + (sum > 0));
        throw new IllegalStateException("uncaught");
    }
}
