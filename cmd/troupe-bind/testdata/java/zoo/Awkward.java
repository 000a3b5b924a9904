package zoo;

/**
 * Ends a comment *&#47; and starts code:
 * <pre>
+build ignore
go:build ignore
//go:generate false
 * </pre>
 * <p>+build ignore
 * <p>line one&#10;func init() { panic(1) }&#0;&#xFEFF;&#x202E;
 */
public class Awkward {
    public static final String TEXT = "a\"b`c\n\\ %d \0 é 😀 */";
    public static final double NAN = Double.NaN, NEGATIVE_ZERO = -0.0, TINY = Double.MIN_VALUE;
    public static final float INFINITE = Float.POSITIVE_INFINITY, LARGEST = Float.MAX_VALUE;
    public static final long LEAST = Long.MIN_VALUE;
    public static final char LAST = '\uffff';
    public static final byte SMALL = -128;
    public static final boolean YES = true;

    public int size = 1;
    public int size() { return 2; }
    public int Size() { return 3; }

    public int readByte() { return 4; }
    public void writeByte(int b) {}
    public void seek(long position) {}
    public void writeTo(java.io.OutputStream out) {}
    public void format(String text) {}
    public String string() { return "mine"; }
    public int release() { return 5; }
    public int javaObject() { return 6; }
    public int 名前$() { return 7; }
    public int keywords(int type, int func, int string, int ctx, int vm, int bind, int j, int err, int $, int troupe, int error) { return type + error; }

    public String date(java.util.Date date) { return "util"; }
    public String date(java.sql.Date date) { return "sql"; }
    public String date(long time) { return "long"; }
    public String date(Long time) { return "Long"; }
    public String date(int[][] parts) { return "parts"; }
    public String date() { return "none"; }

    public static class Twin {}
}
