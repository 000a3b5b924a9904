import java.time.Duration;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.*;

/** Usage: Clients RECORDS. Sends that many records with each codec while a consumer group reads them, and then uses transactions. */
public class Clients {
    static final String[] CODECS = {"none", "gzip", "snappy", "lz4", "zstd"};

    static Map<String, Object> config(Map<String, Object> own) {
        var config = new HashMap<>(own);
        config.put("bootstrap.servers", "127.0.0.1:9092");
        return config;
    }

    static KafkaProducer<Integer, String> producer(Map<String, Object> own) {
        return new KafkaProducer<>(config(own), new IntegerSerializer(), new StringSerializer());
    }

    static String event(int n) {
        return "{\"event\":" + n + ",\"page\":\"/products/" + n * 31 % 5003 + "\",\"agent\":\"Mozilla/5.0 (X11; Linux x86_64)\",\"trace\":\"" + new UUID(n * 0x9e3779b97f4a7c15L, n) + "\"}";
    }

    /** Returns each partition's count, and a hash that depends on the order of its records. */
    static String consume(String topic, String protocol, int records) {
        var own = Map.<String, Object>of("group.id", topic, "group.protocol", protocol, "auto.offset.reset", "earliest", "isolation.level", "read_committed");
        try (var consumer = new KafkaConsumer<>(config(own), new IntegerDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            var partitions = new TreeMap<Integer, long[]>();
            while (records > 0) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    long[] seen = partitions.computeIfAbsent(record.partition(), _ -> new long[2]);
                    seen[0]++;
                    seen[1] = seen[1] * 31 + record.value().hashCode();
                    records--;
                }
            }
            consumer.commitSync();
            return topic + " " + partitions.values().stream().map(Arrays::toString).toList();
        }
    }

    public static void main(String[] args) throws Exception {
        int records = Integer.parseInt(args[0]);
        try (var admin = Admin.create(config(Map.of()))) {
            admin.createTopics(List.of(new NewTopic("events", 4, (short) 1), new NewTopic("payments", 2, (short) 1))).all().get();

            var events = CompletableFuture.supplyAsync(() -> consume("events", "consumer", records * CODECS.length));
            for (String codec : CODECS) {
                try (var producer = producer(Map.of("compression.type", codec))) {
                    Future<?> last = null;
                    for (int n = 0; n < records; n++) last = producer.send(new ProducerRecord<>("events", n % 1000, event(n)));
                    last.get();
                }
            }
            System.out.println(events.get());
            var offsets = admin.listConsumerGroupOffsets("events").partitionsToOffsetAndMetadata().get();
            System.out.println("committed " + offsets.values().stream().mapToLong(OffsetAndMetadata::offset).sum());

            try (var producer = producer(Map.of("transactional.id", "till"))) {
                producer.initTransactions();
                for (int transaction = 0; transaction < 9; transaction++) {
                    producer.beginTransaction();
                    for (int n = 0; n < 100; n++) producer.send(new ProducerRecord<>("payments", n, event(transaction * 100 + n)));
                    producer.flush();
                    if (transaction % 3 == 1) producer.abortTransaction();
                    else producer.commitTransaction();
                }
            }
            System.out.println(consume("payments", "classic", 600));
        }
    }
}
