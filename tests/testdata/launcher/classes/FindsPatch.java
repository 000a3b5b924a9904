/** Loads a class that --patch-module adds to java.base. */
public class FindsPatch {
    public static void main(String[] args) throws Exception {
        Class<?> patched = Class.forName("java.util.Patched");
        System.out.println(patched.getModule() + ", loader " + patched.getClassLoader());
    }
}
