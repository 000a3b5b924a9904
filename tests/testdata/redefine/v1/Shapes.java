import java.util.function.Supplier;

interface Drawn {
    default String outline() { return "outline"; }
    default String legacy() { return "legacy"; }
    String name();
}

class Shape implements Drawn {
    static long count;
    static String label = "label";
    static Object oldStatic = "old static";
    int id;
    String old = "old";
    byte small = 7;

    Shape(int id) { this.id = id; }
    public String name() { return "shape"; }
    String removed() { return "removed"; }
    static String removedStatic() { return "removed static"; }
    private String opened() { return "shape's own"; }
    final String unsealed() { return "sealed"; }
    String locks() { return "" + Thread.holdsLock(this); }
    String flipped() { return "instance"; }
    String closed() { return "open"; }
    int version() { return 1; }
    int step() { return 1; }
    String describe() { return opened() + " " + unsealed(); }
    void fill(Object o) {}
    Supplier<String> keep() { return () -> "kept " + id; }

    /** A frame that stays while its class changes. */
    String across(Runnable pause) {
        pause.run();
        return id + " " + Swap.outcome(this::version) + " " + attempt(0);
    }
    String oldField(Runnable pause) { pause.run(); return old; }
    String oldMethod(Runnable pause) { pause.run(); return removed(); }
    static String attempt(int n) { return "one"; }
}

class Circle extends Shape {
    long radius = 5;
    Object centre = "centre";
    Circle(int id) { super(id); }
    public String name() { return "circle"; }
    String opened() { return "circle's own"; }
    String added() { return "circle's added"; }
}

class Ring extends Circle {
    Ring(int id) { super(id); }
    public String name() { return "ring over " + super.name(); }
}

class Square extends Shape {
    Square(int id) { super(id); }
}

class Late extends Shape {
    String own = "own";
    Late(int id) { super(id); }
    String added() { return "late " + own; }
}

class Sealing { String method() { return "open"; } }
class Overriding extends Sealing { String method() { return "overridden"; } }
class Reparented {}
