package shop;

import io.micronaut.aop.*;
import io.micronaut.context.ApplicationContext;
import io.micronaut.core.annotation.Introspected;
import io.micronaut.http.*;
import io.micronaut.http.annotation.*;
import io.micronaut.http.annotation.Error;
import io.micronaut.http.client.annotation.Client;
import io.micronaut.http.client.exceptions.HttpClientResponseException;
import io.micronaut.runtime.Micronaut;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Singleton;
import java.lang.annotation.*;
import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** A Micronaut service and its declarative client. javac runs the processors that write their beans and proxies. */
public class Shop {
    @Introspected
    public record Item(int id, String name, BigDecimal price, List<String> tags) { }

    @Around @Retention(RetentionPolicy.RUNTIME)
    public @interface Counted { }

    @Singleton @InterceptorBean(Counted.class)
    public static class Counter implements MethodInterceptor<Object, Object> {
        final AtomicInteger calls = new AtomicInteger();

        @Override public Object intercept(MethodInvocationContext<Object, Object> call) {
            calls.incrementAndGet();
            return call.proceed();
        }
    }

    @Singleton
    public static class Stock {
        private final NavigableMap<Integer, Item> items = new ConcurrentSkipListMap<>();

        @Counted public void add(Item item) { items.put(item.id(), item); }
        public Optional<Item> find(int id) { return Optional.ofNullable(items.get(id)); }
        public Collection<Item> all() { return items.values(); }
    }

    @Controller("/items")
    public static class Items {
        private final Stock stock;

        Items(Stock stock) { this.stock = stock; }

        @Post @ExecuteOn(TaskExecutors.BLOCKING)
        public HttpResponse<String> add(@Body Item item) {
            if (item.price().signum() < 0) {
                throw new IllegalArgumentException("the price of " + item.name() + " is negative");
            }
            stock.add(item);
            return HttpResponse.created(Thread.currentThread().isVirtual() ? "virtual" : "platform");
        }

        @Get("/{id}") public Optional<Item> find(int id) { return stock.find(id); }

        @Get(produces = MediaType.APPLICATION_JSON_STREAM) public Publisher<Item> all() { return Flux.fromIterable(stock.all()); }

        @Error public HttpResponse<String> refuse(IllegalArgumentException e) { return HttpResponse.badRequest(e.getMessage()); }
    }

    @Client("/items")
    public interface ItemsClient {
        @Post HttpResponse<String> add(@Body Item item);
        @Get("/{id}") Optional<Item> find(int id);
        @Get("/{id}") String json(int id);
        @Get(processes = MediaType.APPLICATION_JSON_STREAM) Publisher<Item> all();
    }

    public static void main(String[] args) throws Exception {
        try (ApplicationContext context = Micronaut.build(args).mainClass(Shop.class).banner(false)
                .deduceEnvironment(false).deduceCloudEnvironment(false)
                .properties(Map.of("micronaut.server.host", "127.0.0.1", "micronaut.server.port", 0, "micronaut.http.client.read-timeout", "5m")).start()) {
            var client = context.getBean(ItemsClient.class);
            var replies = new ArrayList<Future<HttpResponse<String>>>();
            try (var threads = Executors.newFixedThreadPool(8)) {
                for (int i = 0; i < 1000; i++) {
                    var item = new Item(i, "item " + i, BigDecimal.valueOf(i * 37L, 2), List.of("shelf " + i % 7));
                    replies.add(threads.submit(() -> client.add(item)));
                }
            }
            var kinds = new TreeMap<String, Integer>();
            for (var reply : replies) {
                kinds.merge(reply.get().getStatus() + " on a " + reply.get().body() + " thread", 1, Integer::sum);
            }
            System.out.println(kinds + ", intercepted " + context.getBean(Counter.class).calls);
            System.out.println(client.find(42) + " " + client.find(5000));
            System.out.println(client.json(999));
            System.out.println("streamed total: " + Flux.from(client.all()).map(Item::price).reduce(BigDecimal::add).block());
            try {
                client.add(new Item(-1, "debt", BigDecimal.valueOf(-1), List.of()));
            } catch (HttpClientResponseException e) {
                System.out.println(e.getStatus() + ": " + e.getResponse().getBody(String.class).orElseThrow());
            }
        }
    }
}
