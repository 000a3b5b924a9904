import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

class Listeners {
    static void require(boolean holds) {
        if (!holds) {
            throw new AssertionError("wrong arguments");
        }
    }

    abstract static class Counting {
        final AtomicLong calls = new AtomicLong();

        boolean sawAll(long count) { return calls.get() == count; }
        void close() { System.out.println("closed after " + calls + " calls"); }
    }

    static class Feed extends Counting {
        private volatile boolean open;

        private void open() { open = true; }

        // It has more arguments than C has registers.
        long onMessage(String topic, byte[] payload, String note, byte[] none, int thread, long seq, String letters, byte[] word) {
            calls.incrementAndGet();
            require(open && topic.equals("caf\u00e9") && Arrays.equals(payload, new byte[] {0, -1, 2}) && note.equals("a\0,\ud83d\ude00\r\n"));
            require(none.length == 0 && letters.matches("[a-z]{5}") && Arrays.equals(word, new byte[] {'h', 'i'}));
            payload[0] = 1; // which neither the check nor the next call may see
            return seq + 1;
        }

        boolean isNext(String topic, byte[] payload, String note, byte[] none, int thread, long seq, String letters, byte[] word, long result) {
            return open && payload[0] == 0 && result == seq + 1;
        }

        void on(String text) { require(text.length() == 64); }
        void on(byte[] bytes, int length) { require(bytes.length == length); }
        byte[] join(byte[] head, byte[] tail) { return head; }
        String echo(String text) { return text; }
        static boolean isEcho(String text, String result) { return text.equals(result); }
    }

    static class Made extends Counting implements Consumer<String> {
        Made(int unused) {}

        static Made make() { return new Made(0); }
        static Made nothing() { return null; }

        @Override
        public void accept(String text) { calls.incrementAndGet(); }
    }

    static class Refusing {
        Refusing() { throw new IllegalStateException("refused"); }

        void on() {}
    }
}
