// Class.forName asks no loader for a name that no class can have.
public class ClassNames {
    public static void main(String[] args) {
        ClassLoader telling = new ClassLoader() {
            @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                throw new ClassNotFoundException("asked for " + name);
            }
        };
        String[] names = {"", "a.B", "a/B", "[[La.B;", "[La/B;", "[V", "[", "[I", "[L;", "[La.B", "La.B;", "int", "a..B", ".a", "a.", "a;b",
            "a.B[]", "[Ix", "[L[I;", "[La..B;", "[La.B;c;", "[".repeat(256) + "La.B;", "a.b".repeat(30_000)};
        for (String name : names) {
            for (ClassLoader loader : new ClassLoader[] {null, telling}) {
                try {
                    System.out.println(Class.forName(name, false, loader));
                } catch (ClassNotFoundException e) {
                    System.out.println(e);
                }
            }
        }
    }
}
