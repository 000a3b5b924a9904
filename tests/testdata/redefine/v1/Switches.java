class Switches {
    static String name(Thread.State state) {
        return switch (state) { case NEW -> "new"; case BLOCKED -> "blocked"; default -> "other"; };
    }

    static String name(java.util.concurrent.TimeUnit unit) { return "none"; }
}

enum Reordered { FIRST, LAST }

enum Appended { FIRST }
