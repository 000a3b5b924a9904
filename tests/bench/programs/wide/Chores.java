// variants: clocks uuid random sorted heap bits enums shift identity classes annotations charsets search numbers bigarrays

import java.lang.annotation.*;
import java.lang.reflect.*;
import java.nio.*;
import java.nio.charset.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;

/** Small jobs that most programs have. An op is 1,000 steps of one of the methods below. */
public class Chores extends Bench {
    static final int STEPS = 1000;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Route { String value(); }

    @Route("/orders")
    static class Orders extends ArrayList<String> implements Runnable {
        @Route("/run") @Override public void run() {}
    }

    final Class<?>[] types = {Orders.class, String.class, Map.Entry.class, int[].class, DayOfWeek.class, Runnable.class, long.class};
    final String[] words = new String[STEPS], greek = new String[STEPS];
    final TreeMap<String, Integer> tree = new TreeMap<>();
    final PriorityQueue<Long> heap = new PriorityQueue<>();
    final BitSet bits = new BitSet(), mask = new BitSet();
    final EnumMap<DayOfWeek, Integer> byDay = new EnumMap<>(DayOfWeek.class);
    final ArrayList<String> list = new ArrayList<>();
    final IdentityHashMap<Object, Integer> seen = new IdentityHashMap<>();
    final CharsetEncoder encoder = StandardCharsets.UTF_8.newEncoder();
    final ByteBuffer encoded = ByteBuffer.allocate(1024);
    final long[] big = new long[4096], other = new long[4096];
    final SplittableRandom random = new SplittableRandom(5);
    Method method;
    String text, variant;

    @Override protected void setUp(String variant) throws Throwable {
        this.variant = variant;
        Rng rng = new Rng(43);
        for (int i = 0; i < STEPS; i++) {
            tree.put(words[i] = rng.word() + rng.word(), i);
            greek[i] = "\u03b1\u03b2\u03b3 " + words[i] + " \u03b4\u03b5 and some more text";
            mask.set(rng.below(8192));
        }
        list.addAll(Arrays.asList(words).subList(0, 64));
        text = String.join(" ", list);
        method = Orders.class.getMethod("run");
    }

    /** What is random, or is the time, stays out of the checksum. */
    long step(int i) throws Throwable {
        return switch (variant) {
            case "clocks" -> Instant.now().getEpochSecond() > 0 && System.nanoTime() != 0 && System.currentTimeMillis() > 0 ? i : 0;
            case "uuid" -> UUID.fromString(new UUID(i * 0x9e3779b97f4a7c15L, i).toString()).hashCode() + UUID.randomUUID().version();
            case "random" -> ThreadLocalRandom.current().nextInt(9) + random.nextGaussian() + Math.random() < 99 ? i : 0;
            case "sorted" -> tree.get(words[i]) + tree.ceilingKey(words[i].substring(1, 3).toUpperCase(Locale.ROOT)).length();
            case "heap" -> heap(i);
            case "bits" -> bits(i);
            case "enums" -> enums(i);
            case "shift" -> shift(i);
            case "identity" -> identity(i);
            case "classes" -> classes(types[i % types.length]);
            case "annotations" -> method.getAnnotation(Route.class).value().length() + (types[i % types.length].isAnnotationPresent(Route.class) ? 1 : 0);
            case "charsets" -> charsets(i);
            case "search" -> text.lastIndexOf(words[i % 64]) + (greek[i].equalsIgnoreCase(greek[i / 2 * 2]) ? 1 : 0) + (text.startsWith(words[i], i % 9) ? 1 : 0);
            case "numbers" -> Long.parseLong(Long.toString(i * 987_654_321_987L)) + Integer.toHexString(i * 7919).length() + Math.floorMod(-i, 7) + (long) Math.hypot(i, 3);
            case "bigarrays" -> bigArrays(i);
            default -> throw new IllegalArgumentException(variant);
        };
    }

    long heap(int i) {
        if (i == 0) heap.clear();
        heap.add(i * 7919L % 1009);
        return i % 3 == 2 ? heap.poll() : 0;
    }

    long bits(int i) {
        bits.set(0, 8192);
        bits.and(mask);
        return bits.cardinality() + bits.nextSetBit(i);
    }

    long enums(int i) {
        DayOfWeek day = DayOfWeek.values()[i % 7];
        byDay.put(day, i);
        return byDay.get(DayOfWeek.valueOf(day.name())) + EnumSet.range(DayOfWeek.MONDAY, day).size();
    }

    long shift(int i) {
        list.add(i % 60, words[i]);
        return list.remove(i % 60).length() + new ArrayList<>(list.subList(0, 8)).size();
    }

    long identity(int i) {
        if (i % 100 == 0) seen.clear();
        seen.put(new Object(), i);
        return seen.size();
    }

    static long classes(Class<?> type) {
        return type.getInterfaces().length + (type.getEnclosingClass() == null ? 0 : 1) + (type.isHidden() || type.isRecord() || type.isEnum() ? 2 : 0)
                + type.getPackageName().length() + (type.getDeclaringClass() == null ? 0 : 4) + (type.getSuperclass() == null ? 0 : 8);
    }

    long charsets(int i) throws CharacterCodingException {
        encoder.reset().encode(CharBuffer.wrap(greek[i].toCharArray()), encoded.clear(), true);
        return StandardCharsets.UTF_8.decode(encoded.flip()).length() + words[i].getBytes(StandardCharsets.UTF_16LE).length;
    }

    long bigArrays(int i) {
        Arrays.fill(big, i);
        System.arraycopy(big, 1, other, 0, big.length - 1);
        return Arrays.mismatch(big, other);
    }

    @Override protected long iteration() throws Throwable {
        long hash = 0;
        for (int i = 0; i < STEPS; i++) hash = mix(hash, step(i));
        return hash;
    }

    public static void main(String[] args) throws Throwable { new Chores().run(args); }
}
