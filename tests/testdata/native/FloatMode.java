import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;

/** Java's arithmetic is the same whatever floating-point mode C has set, and C keeps that mode. */
public class FloatMode {
    static final int STANDARD = 0x1f80, TRAPPING = STANDARD & ~0x0680, UNDERFLOWING = STANDARD & ~0x0800;
    /** Flush to zero, subnormals are zero, and rounding down, up and toward zero. */
    static final int[] MODES = {STANDARD | 0x8000, STANDARD | 0x40, STANDARD | 0x2000, STANDARD | 0x4000, STANDARD | 0x6000};

    static final MethodHandle SWAP = Foreign.down("swap_mode", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle CRITICAL = Foreign.down("swap_mode", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.critical(false));
    static final MethodHandle UPCALL_IN = Foreign.down("upcall_in", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
    static final MemorySegment IS_EXACT = Foreign.up(FloatMode.class, "isExact", FunctionDescriptor.of(JAVA_BOOLEAN), Arena.global());

    static native int swapMode(int mode);
    static native int callbackIn(int mode);

    static volatile double tiny = Double.MIN_NORMAL, least = Double.MIN_VALUE, one = 1, zero = 0;

    static boolean isExact() {
        return Double.doubleToRawLongBits(tiny / 2) == 1L << 51 && least > 0 && one / zero == Double.POSITIVE_INFINITY
                && one + 0x1.8p-53 == 0x1.0000000000001p0 && -one - 0x1.8p-53 == -0x1.0000000000001p0;
    }

    static boolean isExact(float least) { return Float.floatToRawIntBits(least) == 1 && isExact(); }

    interface Crossing { boolean holds(int mode) throws Throwable; }

    static void test(String name, Crossing crossing) throws Throwable {
        int wrong = crossing.holds(TRAPPING) ? 0 : 1;
        for (int lap = 0; lap < 3000; lap++) wrong += crossing.holds(MODES[lap % MODES.length]) ? 0 : 1;
        wrong += crossing.holds(UNDERFLOWING) && crossing.holds(TRAPPING) ? 0 : 1;
        System.out.println(name + ": " + wrong + " wrong");
    }

    public static void main(String[] args) throws Throwable {
        System.out.println("after loading: " + isExact());
        test("callback", mode -> callbackIn(mode) == mode && callbackIn(TRAPPING) == TRAPPING);
        test("upcall", mode -> (int) UPCALL_IN.invokeExact(mode, IS_EXACT) == mode && (int) UPCALL_IN.invokeExact(TRAPPING, IS_EXACT) == TRAPPING);
        test("native method", mode -> swapMode(mode) == STANDARD & isExact() & swapMode(STANDARD) == mode);
        test("downcall", mode -> (int) SWAP.invokeExact(mode) == STANDARD & isExact() & (int) SWAP.invokeExact(STANDARD) == mode);
        test("critical", mode -> (int) CRITICAL.invokeExact(mode) == STANDARD & isExact() & (int) CRITICAL.invokeExact(STANDARD) == mode);
    }
}
