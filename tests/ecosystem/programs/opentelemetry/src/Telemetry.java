import com.fasterxml.jackson.databind.*;
import java.nio.file.*;
import java.util.*;

/** Prints what the agent has logged, without times, identifiers and ports: the tree of spans, the log records and the metrics' names. */
public class Telemetry {
    static final Set<String> VARYING = Set.of("thread.id", "thread.name", "server.port", "network.peer.port", "url.full");
    static final List<JsonNode> spans = new ArrayList<>(), records = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        var metrics = new TreeSet<String>();
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            if (line.contains("OtlpJsonLogging")) {
                JsonNode batch = new ObjectMapper().readTree(line.substring(line.indexOf('{')));
                batch.findValues("spans").forEach(list -> list.forEach(spans::add));
                batch.findValues("logRecords").forEach(list -> list.forEach(records::add));
                batch.findValues("metrics").forEach(list -> list.forEach(metric -> metrics.add(metric.get("name").asText())));
            }
        }
        if (spans.isEmpty()) {
            throw new AssertionError("the agent logged no span");
        }
        System.out.print(tree("", ""));
        metrics.stream().filter(name -> name.matches("(jvm|http)\\..*")).forEach(System.out::println);
    }

    static String tree(String parent, String indent) {
        var children = new ArrayList<String>();
        for (JsonNode span : spans) {
            if (span.path("parentSpanId").asText().equals(parent)) {
                var attributes = new TreeMap<String, String>();
                span.path("attributes").forEach(a -> attributes.put(a.get("key").asText(), a.get("value").elements().next().asText()));
                attributes.keySet().removeAll(VARYING);
                children.add(indent + span.get("name").asText() + " kind " + span.get("kind") + " " + span.get("status") + " " + attributes + "\n"
                        + tree(span.get("spanId").asText(), indent + "  "));
            }
        }
        for (JsonNode record : records) {
            if (record.path("spanId").asText().equals(parent)) {
                children.add(indent + "log " + record.get("body") + "\n");
            }
        }
        Collections.sort(children);
        return String.join("", children);
    }
}
