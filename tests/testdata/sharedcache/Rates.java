/** A hot method folds a property and an assertion status. It is called until a line of input says that it has been optimized. */
public class Rates {
    static final int RATE = Integer.getInteger("rate", 1);
    static int checks;

    static boolean check() { return ++checks > 0; }

    static int charge(int amount) {
        assert check();
        return amount * RATE;
    }

    public static void main(String[] args) throws Exception {
        for (; System.in.available() == 0; Thread.sleep(5)) {
            for (int i = 0; i < 1000; i++) charge(1);
        }
        checks = 0;
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += charge(1);
        System.out.println(total + charge(0) + " " + checks + " " + charge(1));
    }
}
