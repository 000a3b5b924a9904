package shop;

import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

/** Says where its classes come from and what they do, through the application's loader and through others. */
public class Shop {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) Files.copy(Path.of(args[0]), Files.createDirectories(Path.of("first/stock")).resolve("Price.class"));
        System.out.println(Stream.of("stock.Shelf", "stock.Price", "stock.Label").map(name -> describe(name, Shop.class.getClassLoader())).collect(Collectors.joining("\n")));
        for (int i = 0; i < 3; i++) {
            var loader = new WeakReference<ClassLoader>(new Own());
            System.out.println(describe("stock.Price", loader.get()));
            System.gc();
        }
        System.out.println(String.format("%5.1f", 1.5));
    }

    static String describe(String name, ClassLoader loader) {
        try {
            Class<?> c = Class.forName(name, true, loader);
            var place = c.getProtectionDomain().getCodeSource().getLocation();
            return c.getDeclaredConstructor().newInstance() + " " + c.getPackage().getImplementationVersion() + " " + (place == null ? null : Path.of(place.getPath()).getFileName());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Own extends ClassLoader {
        Own() { super(null); }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            try (InputStream in = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
