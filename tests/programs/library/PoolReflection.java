// flags: --add-exports java.base/jdk.internal.access=ALL-UNNAMED --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED
// javac: --add-exports java.base/jdk.internal.access=ALL-UNNAMED --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED
// stress: 5000
import java.util.function.Function;
import jdk.internal.access.SharedSecrets;
import jdk.internal.reflect.ConstantPool;

/** Libraries read a lambda's constant pool to learn its types. */
public class PoolReflection {
    static class Absent { static int field; }
    static class Sample { int read() { return Absent.field + Integer.MAX_VALUE + read(); } }

    static void show(Class<?> c) {
        ConstantPool pool = SharedSecrets.getJavaLangAccess().getConstantPool(c);
        for (int i = 1; i < pool.getSize(); i++) {
            switch (pool.getTagAt(i)) {
                case METHODREF, INTERFACEMETHODREF -> {
                    if (!c.isHidden() || !pool.getMemberRefInfoAt(i)[1].equals("<init>")) System.out.println(pool.getMethodAt(i));
                }
                case FIELDREF -> System.out.println(pool.getFieldAtIfLoaded(i) + " " + pool.getFieldAt(i) + " " + pool.getClassAtIfLoaded(pool.getClassRefIndexAt(i))
                        + " " + pool.getNameAndTypeRefInfoAt(pool.getNameAndTypeRefIndexAt(i))[0]);
                default -> {}
            }
        }
    }

    public static void main(String[] args) {
        Function<String, Integer> parse = Integer::valueOf;
        show(parse.getClass());
        show(Sample.class);
    }
}
