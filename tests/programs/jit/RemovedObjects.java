// Objects that optimized code does without come back whole, even where the code goes on
// to use them as what they are not, behind a check that always fails.
public class RemovedObjects {
    static final class Box { Object held; int n; }
    static final class Small { int a; }
    static final class Wide { long p, q, r, s; }
    static final class Narrow { byte a, b, c, d; }

    // Reading it hides what a box holds, until escape analysis has removed the box.
    static volatile int fence;

    static int cast(int x, boolean wrongly) {
        Box box = new Box();
        Small small = new Small(), next = new Small();
        small.a = x;
        next.a = x + 1;
        box.held = small;
        fence++;
        try {
            if (wrongly) {
                Wide wide = (Wide) box.held;
                wide.p = wide.q = wide.r = wide.s = x;
            }
        } catch (ClassCastException e) {
            return small.a + next.a + next.getClass().getName().length();
        }
        return small.a;
    }

    static int overlap(int x, boolean wrongly) {
        Box box = new Box();
        Small small = new Small();
        small.a = x;
        box.held = small;
        fence++;
        try {
            if (wrongly) ((Narrow) box.held).a = 1;
        } catch (ClassCastException e) {
            return small.a;
        }
        return 0;
    }

    static int header(int x, boolean wrongly) {
        Box box = new Box();
        int[] array = {x, x};
        box.held = array;
        fence++;
        try {
            if (wrongly) ((Small) box.held).a = 1;
        } catch (ClassCastException e) {
            return array.length + array[1];
        }
        return 0;
    }

    static int beyond(int x, boolean wrongly) {
        Box box = new Box();
        box.n = 1;
        fence++;
        long[] array = new long[box.n];
        Small next = new Small();
        next.a = x;
        try {
            if (wrongly) {
                array[1] = x;
                array[2] = x;
                array[3] = x;
                array[1 << 19] = x;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return array.length + next.a + next.getClass().getName().length();
        }
        return 0;
    }

    public static void main(String[] args) {
        new Wide();
        new Narrow();
        long[] sums = new long[4];
        for (int i = 0; i < 400; i++) {
            sums[0] += cast(i, i % 3 == 0);
            sums[1] += overlap(i, i % 3 == 0);
            sums[2] += header(i, i % 3 == 0);
            sums[3] += beyond(i, i % 3 == 0);
        }
        for (long sum : sums) System.out.println(sum);
    }
}
