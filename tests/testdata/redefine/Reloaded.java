/** Answers each line of input with the versions of its classes, and a field of an object that has lived through them. */
public class Reloaded {
    public static void main(String[] args) throws Exception {
        Shape shape = new Shape(7);
        new Reparented();
        while (System.in.read() >= 0) System.out.println(Left.version() + " " + Right.version() + " " + shape.version() + " " + shape.id);
    }
}
