package shop;

import java.math.BigDecimal;
import java.util.stream.IntStream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** A web shop: Spring MVC on Tomcat, Hibernate on H2, bean validation and Actuator. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    /** Runs before the server takes requests. */
    @Bean
    SmartInitializingSingleton catalogue(Products products) {
        return () -> products.saveAll(IntStream.range(0, 500)
                .mapToObj(i -> new Product("Café " + i, "aisle-" + i % 20, BigDecimal.valueOf(100 + i * 7919 % 9000, 2), 1_000_000))
                .toList());
    }
}
