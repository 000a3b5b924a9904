// A frame is taken over in an inner loop that it can leave for any of the outer ones.
public class LoopNests {
    static long scan(int rounds, int[] cells) {
        long sum = 0;
        rounds:
        for (int round = 0; round < rounds; round++) {
            rows:
            for (int row = 0; row < 5; row++) {
                for (int column = 0; column < 4; column++) {
                    for (int i = 0; ; i++) {
                        sum = sum * 31 + cells[i & 63] + row + i;
                        if (i < 30_000) continue;
                        switch ((int) (sum >>> 7 & 7)) {
                            case 0 -> { continue rounds; }
                            case 1 -> { continue rows; }
                            case 2 -> { break rows; }
                            default -> { }
                        }
                        break;
                    }
                    sum += column;
                }
                sum ^= row;
            }
            cells[round & 63] = (int) sum;
        }
        return sum;
    }

    public static void main(String[] args) {
        System.out.println(scan(200, new int[64]));
    }
}
