import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.GZIPInputStream;

/** Reads a heap dump of Patient, and says what is in it. */
public class Hprof {
    record Type(long parent, List<String> names, List<Byte> kinds) {}
    record Instance(long type, ByteBuffer values) {}

    final Map<Long, String> texts = new HashMap<>(), classNames = new HashMap<>();
    final Map<Long, Type> types = new HashMap<>();
    final Map<Long, Instance> instances = new HashMap<>();
    final Map<Long, ByteBuffer> arrays = new HashMap<>();
    final Map<Long, List<Long>> edges = new HashMap<>();
    final Map<String, Long> statics = new HashMap<>();
    final Set<Long> reached = new HashSet<>();
    final List<Long> roots = new ArrayList<>();
    final Map<Long, String> methods = new HashMap<>();
    final Map<Integer, List<String>> traces = new HashMap<>();
    final Map<Long, Integer> threadSerials = new HashMap<>();
    final Map<Long, int[]> frameRoots = new HashMap<>(), localRoots = new HashMap<>();

    static int size(int kind) { return kind == 2 ? 8 : 1 << (kind & 3); }
    static long value(ByteBuffer in, int kind) { return switch (size(kind)) { case 1 -> in.get(); case 2 -> in.getShort(); case 4 -> in.getInt(); default -> in.getLong(); }; }
    static ByteBuffer take(ByteBuffer in, int size) { return in.position(in.position() + size).slice(in.position() - size, size); }

    Hprof(String path) throws IOException {
        try (InputStream file = path.endsWith(".gz") ? new GZIPInputStream(new FileInputStream(path)) : new FileInputStream(path)) {
            for (var in = ByteBuffer.wrap(file.readAllBytes()).position(31); in.hasRemaining(); ) {
                int tag = in.get();
                ByteBuffer body = take(in, (int) in.getLong());
                switch (tag) {
                    case 1 -> texts.put(body.getLong(), java.nio.charset.StandardCharsets.UTF_8.decode(body).toString());
                    case 2 -> classNames.put(body.getLong(4), texts.get(body.getLong(16)));
                    case 4 -> methods.put(body.getLong(0), texts.get(body.getLong(8)));
                    case 5 -> {
                        var trace = new ArrayList<String>();
                        for (int i = 0; i < body.getInt(8); i++) trace.add(methods.get(body.getLong(12 + 8 * i)));
                        traces.put(body.getInt(4), trace);
                    }
                    case 0x1c -> { while (body.hasRemaining()) entry(body); }
                    default -> {}
                }
            }
        }
    }

    void entry(ByteBuffer in) {
        int tag = in.get();
        long id = in.getLong();
        if (tag < 0x20) {
            roots.add(id);
            if (tag == 8) threadSerials.put(id, in.getInt(in.position()));
            if (tag == 2 || tag == 3) (tag == 2 ? localRoots : frameRoots).put(id, new int[] {in.getInt(in.position()), in.getInt(in.position() + 4)});
            take(in, switch (tag) { case 1, 2, 3, 8 -> 8; case -1, 5, 7 -> 0; default -> throw new IllegalStateException("tag " + tag); });
            return;
        }
        var to = new ArrayList<Long>();
        if (edges.put(id, to) != null) throw new IllegalStateException("twice: " + id);
        in.getInt();
        switch (tag) {
            case 0x20 -> {
                for (int i = 0; i < 6; i++) to.add(in.getLong());
                take(in, 6);
                for (int i = in.getShort(); i > 0; i--) {
                    String name = texts.get(in.getLong());
                    int kind = in.get();
                    long value = value(in, kind);
                    statics.put(classNames.get(id) + "." + name, value);
                    if (kind == 2) to.add(value);
                }
                var type = new Type(to.getFirst(), new ArrayList<>(), new ArrayList<>());
                for (int i = in.getShort(); i > 0; i--) { type.names.add(texts.get(in.getLong())); type.kinds.add(in.get()); }
                types.put(id, type);
            }
            case 0x21 -> instances.put(id, new Instance(in.getLong(), take(in, in.getInt())));
            case 0x22 -> { for (int i = in.getInt(); i >= 0; i--) to.add(in.getLong()); }
            case 0x23 -> arrays.put(id, take(in, in.getInt() * size(in.get())));
            default -> throw new IllegalStateException("tag " + tag);
        }
    }

    Map<String, Long> fields(long id) {
        var values = new HashMap<String, Long>();
        ByteBuffer in = instances.get(id).values.rewind();
        edges.get(id).add(instances.get(id).type);
        for (Type type = types.get(instances.get(id).type); type != null; type = types.get(type.parent))
            for (int i = 0; i < type.names.size(); i++) {
                long value = value(in, type.kinds.get(i));
                values.put(type.names.get(i), value);
                if (type.kinds.get(i) == 2) edges.get(id).add(value);
            }
        if (in.hasRemaining()) throw new IllegalStateException("an instance is too long");
        return values;
    }

    String summary() {
        instances.keySet().forEach(this::fields);
        for (var pending = new ArrayDeque<>(roots); !pending.isEmpty(); ) {
            long id = pending.pop();
            if (id != 0 && reached.add(id)) pending.addAll(edges.getOrDefault(id, List.of()));
        }
        long count = instances.entrySet().stream().filter(e -> classNames.get(e.getValue().type).equals("Patient$Sample") && reached.contains(e.getKey())).count();
        var first = fields(statics.get("Patient.samples"));
        ByteBuffer large = arrays.get(statics.get("Patient.large"));
        return count + " samples, the first " + List.of(first.get("number"), first.get("wide"), arrays.get(first.get("values")).getDouble(8))
                + ", large ends " + large.getInt(large.limit() - 4) + ", main runs " + methods.containsValue("main");
    }

    public static void main(String[] args) throws IOException {
        var dump = new Hprof(args[0]);
        System.out.println(dump.summary() + ", complete " + dump.edges.keySet().containsAll(dump.reached));
    }
}
