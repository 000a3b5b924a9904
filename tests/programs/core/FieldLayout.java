// Fields lie where HotSpot puts them, with and without @Contended.
// flags: -Xshare:off -XX:+UseCompactObjectHeaders -XX:-RestrictContended -XX:ContendedPaddingWidth=64 --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// javac: --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
import java.lang.reflect.*;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;

public class FieldLayout {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();

    static class FlagOnly { boolean flag; }
    static class FlagAndCache { boolean flag; static Object a; volatile Object cache; static boolean b; }
    static class FillsGap extends FlagAndCache { long wide; byte small; Object next; short half; }
    static class Mixed { byte b; Object o; char c; double d; int i; Object p; long l; boolean z; }
    static class Wide extends FlagOnly { long l; }
    static class Wider extends Wide { Object o; byte b; short s; int i; }
    static class Empty extends Mixed { }
    static class Below extends Empty { byte b2; Object o2; }

    static class Padded { int plain; @Contended volatile long hot; @Contended Object other; @Contended static int ignored; }
    static class Grouped { @Contended("a") byte a1; @Contended("b") Object b1; @Contended("a") long a2; short plain; @Contended("b") int b2; }
    @Contended static class Isolated extends FlagOnly { int i; Object o; }
    @Contended static class Both { byte b; @Contended int i; }
    static class BelowPadded extends Padded { byte b; }
    static class BelowIsolated extends Isolated { long l; byte b; }

    public static void main(String[] args) throws Exception {
        Class<?>[] classes = {
            FlagOnly.class, FlagAndCache.class, FillsGap.class, Mixed.class, Wide.class, Wider.class, Below.class,
            Padded.class, Grouped.class, Isolated.class, Both.class, BelowPadded.class, BelowIsolated.class,
            Class.forName("java.util.concurrent.atomic.Striped64$Cell"), java.util.HashMap.class,
        };
        for (Class<?> c : classes) {
            StringBuilder line = new StringBuilder(c.getSimpleName());
            for (Field f : c.getDeclaredFields()) {
                if (!Modifier.isStatic(f.getModifiers())) line.append(' ').append(f.getName()).append('@').append(UNSAFE.objectFieldOffset(f));
            }
            System.out.println(line);
        }
        // This is how compiler plug-ins find the field that reflection hides.
        System.out.println(UNSAFE.objectFieldOffset(AccessibleObject.class, "override") == UNSAFE.objectFieldOffset(FlagOnly.class, "flag"));
        System.out.println((System.getProperty("java.vm.compressedOopsMode") == null ? 8 : 4) == Unsafe.ARRAY_OBJECT_INDEX_SCALE);

        Grouped kept = new Grouped();
        kept.b1 = new int[] {42};
        System.gc();
        System.out.println(((int[]) kept.b1)[0]);
    }
}
