import java.util.function.Supplier;

interface Drawn {
    default String shade() { return "shade"; }
    default String outline() { return shade() + "d outline"; }
    String name();
}

class Shape implements Drawn {
    static Object newStatic;
    static long count;
    static final String CONSTANT = "constant";
    static double ratio;
    static String label = "label";
    long wide;
    int id;
    Object extra;
    volatile byte small = 7;
    boolean flag;

    Shape(int id) { this.id = id; }
    Shape() { this(-1); }
    public String name() { return "shape"; }
    String added() { return "added"; }
    String opened() { return "shape's own"; }
    String unsealed() { return "unsealed"; }
    synchronized String locks() { return "" + Thread.holdsLock(this); }
    static String flipped() { return "static"; }
    private String closed() { return "closed"; }
    int version() { return 2; }
    int step() {
        try { return grown(); } catch (NoSuchMethodError | NoSuchFieldError e) { return 2; } // another thread has gone back under this frame
    }
    int grown() { wide++; extra = this; return 2; }
    String describe() { return String.join(",", added(), opened(), unsealed(), "" + wide, "" + extra, "" + flag, "" + newStatic, "" + ratio); }
    void fill(Object o) { extra = o; wide = -1; flag = true; newStatic = new StringBuilder("new static"); }
    Supplier<String> keep() { return null; }
    String across(Runnable pause) { return "new"; }
    String oldField(Runnable pause) { return "new"; }
    String oldMethod(Runnable pause) { return "new"; }
    static String attempt(int n) { return new Object() { public String toString() { return "two " + new Shape().closed(); } }.toString(); }
}

class Circle extends Shape {
    long radius = 5;
    Object centre = "centre";
    Circle(int id) { super(id); }
    String opened() { return "circle's own"; }
    String added() { return "circle's added"; }
    String unsealed() { return "circle's unsealed"; }
    public String shade() { return "round"; }
}

class Square extends Shape {
    short side;
    Square(int id) { super(id); }
    public String name() { return "square " + side; }
    public int hashCode() { return 4; }
}

class Sealing { final String method() { return "final"; } }
class Reparented extends Sealing {}
