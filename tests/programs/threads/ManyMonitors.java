// Locking hashed objects needs a monitor for each, and no collection comes to take them back.
// flags: -XX:MaxMetaspaceSize=16m -Xmn64m -Xmx128m
// stress: 200000
public class ManyMonitors {
    public static void main(String[] args) {
        Object[] objects = new Object[600_000];
        int[] hashes = new int[objects.length];
        for (int i = 0; i < objects.length; i++) hashes[i] = (objects[i] = new Object()).hashCode();
        int same = 0;
        synchronized (objects[0]) {
            for (int i = 0; i < objects.length; i++) {
                synchronized (objects[i]) { if (objects[i].hashCode() == hashes[i]) same++; }
            }
            System.out.println("still held: " + Thread.holdsLock(objects[0]));
        }
        System.out.println("hashes kept: " + same);
    }
}
