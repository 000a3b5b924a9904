// A field is not read ahead of the cast that protects it, even if the cast is known to fail.
// The collector would take what the object has there for a reference.
// stress: 1500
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

    static final class Row { int[] cells = new int[3]; }
    static final class Wild { int bits = 0x7ffffff0; }

    // The test of the array is all that says what its element is.
    static int measure(Object[] array, int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++) {
            Object first = array[0];
            if (array instanceof Row[] rows) sum += rows[0].cells.length;
        }
        return sum;
    }

    static class Left { Object wild = new Wild(); }
    static class Right { Row row = new Row(); }

    static int cellsOf(Object side) { return side instanceof Right right ? right.row.cells.length : 0; }

    // Both fields lie at one offset, and the profile of cellsOf comes from another caller.
    static int compare(Left left, int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++) {
            Object first = left.wild;
            sum += cellsOf(left);
        }
        return sum;
    }

    public static void main(String[] args) {
        Object[] rows = new Row[] {new Row()}, others = {new Wild()};
        int cells = 0;
        for (int i = 0; i < 20_000; i++) cells += measure(i % 4 == 0 ? others : rows, 3);
        Left left = new Left();
        Right right = new Right();
        for (int i = 0; i < 20_000; i++) cells += cellsOf(i % 4 == 0 ? left : right);
        for (int i = 0; i < 20_000; i++) cells += compare(left, 3);
        System.out.println(cells);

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
