package stress;

import static org.openjdk.jcstress.annotations.Expect.*;

import org.openjdk.jcstress.annotations.Outcome;

/** The outcomes that several tests share. jcstress fails a test for any outcome that is not listed. */
final class Outcomes {
    /** Each actor stores to its variable and loads the other's. */
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE, desc = "Sequentially consistent")
    @Outcome(id = "0, 0", expect = FORBIDDEN, desc = "A load passed a store")
    static class Dekker { }

    /** One actor writes the data and then a flag. The other reads the data, the flag, and the data again. */
    @Outcome(id = {"0, 0, 0", "0, 0, 1", "0, 1, 1", "1, 0, 1", "1, 1, 1", "1, 0, 0"}, expect = ACCEPTABLE, desc = "The data is there, or the flag is not")
    @Outcome(id = {"0, 1, 0", "1, 1, 0"}, expect = FORBIDDEN, desc = "The flag without the data")
    static class MessagePassing { }

    /** One actor reads a variable through two references, of which it has already used the second. */
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE, desc = "In order")
    @Outcome(id = "1, 0", expect = FORBIDDEN, desc = "The older value after the newer")
    static class Coherence { }

    @Outcome(id = {"0", "-1"}, expect = ACCEPTABLE, desc = "All of the bits or none")
    @Outcome(expect = FORBIDDEN, desc = "A torn value")
    static class Atomicity { }

    /** One actor spins until the other stores. If the load is hoisted out of the loop, the test times out. */
    @Outcome(id = {"true", "false"}, expect = ACCEPTABLE, desc = "The loop ended, with or without having spun")
    static class Progress { }

    /** Each actor reports what it found before it added one, and the arbiter reports the sum. */
    @Outcome(id = {"0, 1, 2", "1, 0, 2"}, expect = ACCEPTABLE, desc = "One after the other")
    @Outcome(expect = FORBIDDEN, desc = "A lost update")
    static class Increment { }

    /** Each actor reports whether it won, and the arbiter whose value is there. */
    @Outcome(id = {"1, 0, 1", "0, 1, 2"}, expect = ACCEPTABLE, desc = "One winner")
    @Outcome(expect = FORBIDDEN, desc = "Two winners or none")
    static class OneWinner { }

    /** Each actor sets its own byte or short of a word. The arbiter reports both, after what the first actor saw of the second's. */
    @Outcome(id = {"0, 1, 1", "1, 1, 1"}, expect = ACCEPTABLE, desc = "Both are kept")
    @Outcome(expect = FORBIDDEN, desc = "A write undid its neighbour")
    static class Neighbours { }

    /** One actor publishes an object through a plain field, and the other sums what it finds there. */
    @Outcome(id = {"-1", "10"}, expect = ACCEPTABLE, desc = "No object yet, or all of it")
    @Outcome(expect = FORBIDDEN, desc = "A part of an object")
    static class Publication { }
}
