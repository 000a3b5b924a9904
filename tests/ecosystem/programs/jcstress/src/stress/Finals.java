package stress;

import java.util.Arrays;
import java.util.function.IntSupplier;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** A thread that gets an object through a race sees its final fields, its class, and zeros where nothing was stored. */
public class Finals {
    @JCStressTest @State @JCStressMeta(Outcomes.Publication.class)
    public static class Fields {
        static class Shape {
            final byte a;
            final int b;
            final long c;
            final double d;

            Shape(int one) { a = (byte) one; b = 2 * one; c = 3 * one; d = 4 * one; }
        }

        int one = 1;
        Shape shape;

        @Actor public void first() { shape = new Shape(one); }
        @Actor public void second(I_Result r) { Shape s = shape; r.r1 = s == null ? -1 : (int) (s.a + s.b + s.c + s.d); }
    }

    /** What a final field leads to is as new as the field. */
    @JCStressTest @State @JCStressMeta(Outcomes.Publication.class)
    public static class Reachable {
        record Path(int[] steps, Path rest) { }

        int one = 1;
        Path path;

        @Actor public void first() { path = new Path(new int[] {one, 2}, new Path(new int[] {3, 4 * one}, null)); }
        @Actor public void second(I_Result r) { Path p = path; r.r1 = p == null ? -1 : p.steps[0] + p.steps[1] + p.rest.steps[0] + p.rest.steps[1]; }
    }

    /** A lambda's captured values and a string's bytes are in final fields. */
    @JCStressTest @State @JCStressMeta(Outcomes.Publication.class)
    public static class Captured {
        int three = 3;
        IntSupplier sum;

        @Actor public void first() { int n = three; String text = "four" + n + n + n; sum = () -> n + text.length(); }
        @Actor public void second(I_Result r) { IntSupplier s = sum; r.r1 = s == null ? -1 : s.getAsInt(); }
    }

    /** The arbiter leaves ones in the memory that later arrays will be given. */
    @JCStressTest @State @JCStressMeta(Outcomes.Publication.class)
    public static class Defaults {
        int length = 10;
        Object array;

        @Actor public void first() { array = new long[length]; }
        @Actor public void second(I_Result r) { r.r1 = array instanceof long[] a ? a.length + (int) (a[0] | a[5] | a[9]) : -1; }
        @Arbiter public void after(I_Result r) { if (array instanceof long[] a) { Arrays.fill(a, -1); } }
    }
}
