// flags: -Xmx512m
// stretch: 6
// timeout: 300

/**
 * An op allocates 1 MB of 128-byte arrays while 95% of the heap is live. One in 16 replaces a live array; the rest die young.
 * Arrays of longs have the same size on both VMs.
 */
public class Crowded extends Bench {
    static final int LONGS = 14, ROW = 1020, ROW_BYTES = 16 + ROW * (4 + 128), PER_MB = 8192;

    final long[][][] live = new long[(int) (0.95 * (512 << 20) / ROW_BYTES)][][];
    final long[][] young = new long[16][];
    final Rng rng = new Rng(1);

    static long[] make(int row, int column) {
        long[] array = new long[LONGS];
        array[0] = row;
        array[LONGS - 1] = column;
        return array;
    }

    @Override protected void setUp(String variant) {
        for (int row = 0; row < live.length; row++) {
            live[row] = new long[ROW][];
            for (int column = 0; column < ROW; column++) live[row][column] = make(row, column);
        }
    }

    void verify(int row, int column) {
        if (live[row][column][0] != row || live[row][column][LONGS - 1] != column) throw new IllegalStateException("the live set is damaged");
    }

    @Override protected long iteration() {
        long hash = 0;
        for (int group = 0; group < PER_MB / 16; group++) {
            for (int i = 1; i < 16; i++) young[i] = make(group, i);
            hash = mix(hash, young[1 + group % 15][0]);
            int row = rng.below(live.length), column = rng.below(ROW);
            verify(row, column);
            live[row][column] = make(row, column);
        }
        return hash;
    }

    /** The mean over the whole timed period, because a median would leave out the rare, long collections. */
    @Override protected int batches() { return 1; }

    @Override protected void tearDown() {
        for (int row = 0; row < live.length; row++) for (int column = 0; column < ROW; column++) verify(row, column);
    }

    public static void main(String[] args) throws Throwable { new Crowded().run(args); }
}
