import java.lang.annotation.*;
import java.util.*;
import java.util.function.*;

@Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
@interface Tag { String value(); long big() default 0; ElementType[] kinds() default {}; Class<?> type() default void.class; }
@Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { int value(); }

@Tag("class one") class Bodies {
    @Tag("field one") static int field;
    static int small(int x) { return x + 1; }
    @Tag(value = "one", big = 1L << 40) List<@Use(1) String> tagged(@Tag("parameter one") int p) { return null; }
    static String lines(Runnable middle) {
        middle.run();
        return "old frame at line " + new Throwable().getStackTrace()[0].getLineNumber() + " and "
            + StackWalker.getInstance().walk(s -> s.findFirst().get().getLineNumber());
    }
    static long steady(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += Integer.toString(i & 7).concat("same").length() + field;
        return sum;
    }
    static String busy(int n, Runnable middle) {
        middle.run();
        IntUnaryOperator twice = x -> 2 * x;
        switch (n & 3) { case 0: case 1: return "one " + twice.applyAsInt(n); default: return "one"; }
    }
}
class Unlinked { static String text() { return "one"; } }
class Left { static int version() { return 1; } }
class Right { static int version() { return 1; } }
