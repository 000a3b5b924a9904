// stress: 20000
// Two threads each define one half of a circular hierarchy, in a loader that locks each name.
import module java.base;

public class CircularRace {
    static class Parallel extends ClassLoader {
        static { registerAsParallelCapable(); }
        final CountDownLatch bothLocked = new CountDownLatch(2);

        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] b = ClassFile.of().build(ClassDesc.of(name), c -> c.withSuperclass(ClassDesc.of(name.equals("A") ? "B" : "A")));
            bothLocked.countDown();
            try { bothLocked.await(); } catch (InterruptedException e) { throw new ClassNotFoundException(name, e); }
            return defineClass(name, b, 0, b.length);
        }
    }

    public static void main(String[] args) throws Exception {
        Parallel loader = new Parallel();
        try (var pool = Executors.newFixedThreadPool(2)) {
            for (Future<Class<?>> load : pool.invokeAll(List.<Callable<Class<?>>>of(() -> Class.forName("A", false, loader), () -> Class.forName("B", false, loader)))) {
                System.out.println(load.exceptionNow().getClass().getName());
            }
        }
    }
}
