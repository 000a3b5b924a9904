// flags: --add-modules jdk.incubator.vector
// javac: --add-modules jdk.incubator.vector
// stress: 20000
import java.util.Arrays;
import jdk.incubator.vector.*;

/** The Vector API gives the same answers whether or not the VM has vector instructions for it. */
public class Vectors {
    public static void main(String[] args) {
        int[] numbers = new int[64];
        Arrays.setAll(numbers, i -> i * i - 40);
        var species = IntVector.SPECIES_PREFERRED;
        int sum = 0;
        for (int i = 0; i < numbers.length; i += species.length()) sum += IntVector.fromArray(species, numbers, i).abs().reduceLanes(VectorOperators.ADD);
        System.out.println(sum);
        System.out.println(DoubleVector.broadcast(DoubleVector.SPECIES_256, 0).lanewise(VectorOperators.COS).addIndex(2));
    }
}
