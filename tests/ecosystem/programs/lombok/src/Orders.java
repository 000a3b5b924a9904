import java.io.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import lombok.*;
import lombok.experimental.ExtensionMethod;
import lombok.experimental.FieldNameConstants;
import lombok.extern.java.Log;

/** Lombok reaches into javac with Unsafe and reflection, and rewrites its trees and then its class files. */
@Log
@ExtensionMethod(Arrays.class)
public class Orders {
    @Value @With @Builder(toBuilder = true)
    static class Order {
        @NonNull String customer;
        @Singular List<String> items;
        @Builder.Default double price = 9.5;
    }

    @Data @SuperBuilder @FieldNameConstants
    static class Account {
        private long id;
        @ToString.Exclude private String password;
    }

    @Getter @SuperBuilder @ToString(callSuper = true) @EqualsAndHashCode(callSuper = true)
    static class Savings extends Account {
        private int[] rates;
    }

    static class Counter {
        private final AtomicInteger computed = new AtomicInteger();
        @Getter(lazy = true) private final int first = computed.incrementAndGet();
        @Getter private int count;

        @Synchronized void add() { count++; }
    }

    @SneakyThrows
    static void fail() {
        throw new IOException("not declared");
    }

    public static void main(String[] args) throws IOException {
        val order = Order.builder().customer("Ada").item("tea").item("ink").build();
        System.out.println(order + " " + order.hashCode() + " " + order.equals(order.toBuilder().build()) + " " + order.withPrice(2).equals(order));
        try {
            order.withCustomer(null);
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
        val savings = Savings.builder().id(3).password("hidden").rates(new int[] {1, 2}).build();
        System.out.println(savings + " " + savings.hashCode() + " " + Account.Fields.password + " " + savings.getRates().stream().sum());

        val counter = new Counter();
        System.out.println(IntStream.range(0, 100000).parallel().peek(i -> counter.add()).map(i -> counter.getFirst()).sum() + " " + counter.getCount());
        try {
            fail();
        } catch (Exception e) {
            System.out.println(e + " " + log.getName());
        }
        @Cleanup Closeable last = () -> System.out.println("closed");
    }
}
