/** A hot method folds a property and an assertion status. The program waits for that to be optimized. */
public class Rates {
    static final int RATE = Integer.getInteger("rate", 1);
    static int checks;

    static boolean check() { return ++checks > 0; }

    static int charge(int amount) {
        assert check();
        return amount * RATE;
    }

    public static void main(String[] args) throws Exception {
        long total = 0;
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 1000; i++) total += charge(1);
            Thread.sleep(5);
        }
        System.in.read();
        System.out.println(total + charge(0) + " " + checks + " " + charge(1));
    }
}
