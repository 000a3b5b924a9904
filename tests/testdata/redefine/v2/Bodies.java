import java.lang.annotation.*;
import java.util.*;
import java.util.function.*;

@Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
@interface Tag { String value(); long big() default 0; ElementType[] kinds() default {}; Class<?> type() default void.class; }
@Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { int value(); }

// The methods are in another order, so that every constant has another index.
@Tag(value = "class two", type = Map.class) class Bodies {
    @Tag("field two") static int field;
    static String busy(int n, Runnable middle) {
        middle.run();
        IntUnaryOperator twice = x -> 2 * x;
        switch (n & 3) { case 0: case 1: case 2: return "two: " + twice.applyAsInt(n); default: return "two"; }
    }
    static String lines(Runnable middle) {
        return "new frame at line " + StackWalker.getInstance().walk(s -> s.findFirst().get().getLineNumber());
    }
    static long steady(int n) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += Integer.toString(i & 7).concat("same").length() + field;
        return sum;
    }
    @Tag(value = "two", big = 2L << 40, kinds = ElementType.FIELD) List<@Use(2) String> tagged(@Tag("parameter two") int p) { return null; }
    static int small(int x) { return x + 2; }
}
class Unlinked { static String text() { return "two"; } }
class Left { static int version() { return 2; } }
class Right { static int version() { return 2; } }
