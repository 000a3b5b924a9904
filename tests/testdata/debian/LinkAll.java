import java.io.File;
import java.net.*;
import java.util.*;
import java.util.zip.*;

/** Links each class of the jars that it is given, and names those that fail. No initializer runs. */
public class LinkAll {
    public static void main(String[] jars) throws Exception {
        var urls = new ArrayList<URL>();
        for (String jar : jars) urls.add(new File(jar).toURI().toURL());
        var others = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        int total = 0, linked = 0;
        for (String jar : jars) {
            try (var zip = new ZipFile(jar)) {
                var own = new ClassLoader(null) {
                    @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                        ZipEntry entry = zip.getEntry(name.replace('.', '/') + ".class");
                        if (entry == null || name.startsWith("java.")) return others.loadClass(name);
                        try (var in = zip.getInputStream(entry)) {
                            byte[] bytes = in.readAllBytes();
                            return defineClass(name, bytes, 0, bytes.length);
                        } catch (java.io.IOException e) {
                            throw new ClassNotFoundException(name, e);
                        }
                    }
                };
                for (String file : zip.stream().map(ZipEntry::getName).filter(n -> n.endsWith(".class") && !n.contains("-")).toList()) {
                    total++;
                    try {
                        Class.forName(file.substring(0, file.length() - 6).replace('/', '.'), false, own).getConstructors(); // which links it
                        linked++;
                    } catch (LinkageError | ClassNotFoundException | SecurityException e) {
                        System.out.println(jar + " " + file + " " + e.getClass().getSimpleName());
                    }
                }
            }
        }
        System.out.println(linked + " of " + total + " classes in " + jars.length + " jars link");
    }
}
