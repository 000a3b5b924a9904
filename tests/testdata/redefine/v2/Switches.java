class Switches {
    static String name(Thread.State state) {
        return switch (state) { case WAITING -> "waiting"; case NEW -> "new"; default -> "other"; };
    }

    static String name(java.util.concurrent.TimeUnit unit) {
        return switch (unit) { case DAYS -> "days"; default -> "other"; };
    }
}

enum Reordered { FIRST, MIDDLE, LAST }

enum Appended { FIRST, LAST }
