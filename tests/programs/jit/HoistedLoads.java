// A field is not read ahead of the cast that protects it, even if the cast is known to fail.
// The collector would take what the object has there for a reference.
public class HoistedLoads {
    static final class Box { Object held; }
    static final class Number { int bits = fence * 40503; }
    static final class Link { Object next; }

    static volatile int fence;
    static Object kept;

    static Object next(Object link) { return ((Link) link).next; }

    static int walk(int turns, int from) {
        Box box = new Box();
        box.held = kept = new Number();
        fence++; // hides what the box holds, until escape analysis has removed it
        Object held = box.held;
        int sum = 0;
        for (int i = 0; i < turns; i++) {
            kept = new int[i];
            if (i >= from && next(held) == kept) sum++;
        }
        return sum + turns;
    }

    public static void main(String[] args) {
        next(new Link());
        int sum = 0;
        for (int i = 0; i < 20_000; i++) {
            try {
                sum += walk(2, i % 5 == 0 ? 2 : 0);
            } catch (ClassCastException e) {
                sum++;
            }
        }
        System.out.println(sum);
    }
}
