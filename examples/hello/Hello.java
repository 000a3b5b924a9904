import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/** Greets you, then has four threads paint the Mandelbrot set, a row each at a time. */
public class Hello {
    static final int WIDTH = 72, HEIGHT = 23;
    static final String SHADES = "  ..,,::--==++**##%%@";

    record Complex(double re, double im) {
        Complex squaredPlus(Complex c) {
            return new Complex(re * re - im * im + c.re, 2 * re * im + c.im);
        }

        boolean hasEscaped() {
            return re * re + im * im > 4;
        }
    }

    /** The longer a point's orbit stays near the origin, the darker its shade. */
    static char shade(Complex point) {
        Complex z = point;
        int steps = 0;
        while (!z.hasEscaped() && steps < SHADES.length() - 1) {
            z = z.squaredPlus(point);
            steps++;
        }
        return SHADES.charAt(steps);
    }

    static String paintRow(int y) {
        var row = new StringBuilder();
        for (int x = 0; x < WIDTH; x++) {
            row.append(shade(new Complex(3.0 * x / WIDTH - 2.15, 2.3 * y / (HEIGHT - 1) - 1.15)));
        }
        return row.toString().stripTrailing();
    }

    public static void main(String[] args) throws Exception {
        System.out.printf("Hello from %s, running Java %s.%n%n", System.getProperty("java.vm.name"), Runtime.version());

        List<Callable<String>> rows = new ArrayList<>();
        for (int y = 0; y < HEIGHT; y++) {
            int row = y;
            rows.add(() -> paintRow(row));
        }
        try (var painters = Executors.newFixedThreadPool(4)) {
            for (var row : painters.invokeAll(rows)) {
                System.out.println(row.get());
            }
        }
    }
}
