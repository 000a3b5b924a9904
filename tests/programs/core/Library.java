// A tour of the class library, including parts that load resources and services from the run-time image.
// stress: 2500
import module java.base;

public class Library {
    public static void main(String[] args) throws Exception {
        Map<String, Integer> colliding = new HashMap<>();
        for (int i = 0; i < 64; i++) colliding.put(Integer.toBinaryString(i + 64).replace("0", "Aa").replace("1", "BB"), i);
        p("treeified map", colliding.size(), colliding.get("BB".repeat(7)), colliding.hashCode());
        p("streams", IntStream.range(0, 20).boxed().collect(Collectors.groupingBy(i -> i % 3, TreeMap::new, Collectors.summingInt(i -> i))),
                Stream.iterate(1, i -> i * 2).limit(5).gather(Gatherers.windowSliding(3)).toList(), LongStream.range(0, 100_000).parallel().sum());
        p("random", new Random(1).ints(5, 0, 100).sorted().toArray(), new Random(2).nextGaussian(), RandomGeneratorFactory.of("L64X128MixRandom").create(3).nextLong());
        p("format", String.format(Locale.US, "%,d|%08.3f|%e|%a|%-5s|%x", 1234567, Math.PI, 1e-7, 0.5, "ab", -1L), String.format(Locale.GERMANY, "%,.2f", 1234.5));
        p("regex", "2024-02-29".replaceAll("(?<y>\\d+)-(\\d+)-(\\d+)", "$3.$2.${y}"), "a1\u00e92\u03b2".split("(?<=\\p{L})"), "abab".matches("(..)\\1"));
        ZonedDateTime gap = LocalDateTime.of(2021, 3, 28, 2, 30).atZone(ZoneId.of("Europe/Paris"));
        p("time", gap, gap.format(DateTimeFormatter.ofPattern("EEEE d MMMM", Locale.FRENCH)), Duration.between(Instant.EPOCH, gap));
        p("big numbers", BigInteger.valueOf(3).modPow(BigInteger.TEN.pow(30), BigInteger.TWO.pow(127).subtract(BigInteger.ONE)), BigDecimal.TWO.sqrt(MathContext.DECIMAL128));
        p("text", "stra\u00dfe".toUpperCase(Locale.ROOT), Normalizer.normalize("\u00e9", Normalizer.Form.NFD).length(), Character.getName(0x1f600));
        for (String charset : List.of("UTF-8", "UTF-16", "ISO-8859-1", "Shift_JIS")) p(charset, HexFormat.of().formatHex("a\u00e9\u65e5".getBytes(charset)));
        byte[] data = "troupe ".repeat(100).getBytes();
        p("digest", Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-256").digest(data)), UUID.nameUUIDFromBytes(data));
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(new GZIPOutputStream(zipped))) { out.writeObject(new TreeMap<>(Map.of("k", List.of(1L, LocalDate.EPOCH)))); }
        p("gzip and serialization", new ObjectInputStream(new GZIPInputStream(new ByteArrayInputStream(zipped.toByteArray()))).readObject());
        p("strict math", StrictMath.sin(1e10), StrictMath.pow(2.5, -3.3), StrictMath.log(7), Double.parseDouble("2.2250738585072011e-308"), 2e23);
        p("platform", Runtime.version().feature(), System.getProperty("java.class.version"), System.getProperty("java.vm.specification.version"), Charset.defaultCharset());
    }

    static void p(String label, Object... facts) { System.out.println(label + ": " + Arrays.deepToString(facts)); }
}
