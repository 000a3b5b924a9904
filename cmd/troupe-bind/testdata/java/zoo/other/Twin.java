package zoo.other;

public final class Twin {
    public static int which() { return 2; }
}
