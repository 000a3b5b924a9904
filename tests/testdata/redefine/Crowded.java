/** Fills over half of the heap with objects that would double in size. */
public class Crowded {
    public static void main(String[] args) {
        Shape[] crowd = new Shape[(int) (Runtime.getRuntime().maxMemory() / 50)];
        new Circle(0); // a new field of Shape must come after its subclass's
        for (int i = 0; i < crowd.length; i++) crowd[i] = new Shape(i);
        Swap.Use grow = () -> { Swap.to(2, Shape.class); return "accepted"; };
        System.out.println(Swap.outcome(grow) + " " + crowd[0].version());
        java.util.Arrays.fill(crowd, crowd.length / 4, crowd.length, null);
        System.out.println(Swap.outcome(grow) + " " + crowd[0].version());
        for (int i = 0; i < crowd.length / 4; i++) if (crowd[i].id != i) throw new AssertionError(i);
    }
}
