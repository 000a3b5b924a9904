package shop;

import io.micrometer.core.instrument.MeterRegistry;
import jakarta.validation.Valid;
import jakarta.validation.constraints.*;
import java.math.BigDecimal;
import java.util.List;
import org.springframework.data.domain.PageRequest;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.server.ResponseStatusException;

@RestController
public class Api {
    public record Item(long product, @Positive int quantity) {}

    public record Basket(@NotBlank String customer, @NotEmpty List<@Valid Item> items) {}

    public record Receipt(String customer, List<String> products, BigDecimal total) {
        Receipt(Purchase purchase) {
            this(purchase.getCustomer(), purchase.getLines().stream().map(line -> line.product().getName()).toList(), purchase.total());
        }
    }

    private final Products products;
    private final Purchases purchases;
    private final MeterRegistry meters;

    Api(Products products, Purchases purchases, MeterRegistry meters) {
        this.products = products;
        this.purchases = purchases;
        this.meters = meters;
    }

    @GetMapping("/products/{id}")
    Product product(@PathVariable long id) {
        return products.findById(id).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "no product " + id));
    }

    @GetMapping("/aisles")
    List<Products.Aisle> aisles() {
        return products.aisles();
    }

    @GetMapping("/aisles/{aisle}")
    List<Product> aisle(@PathVariable String aisle, @RequestParam(defaultValue = "0") int page) {
        return products.findByAisleOrderByPriceDescIdAsc(aisle, PageRequest.of(page, 5));
    }

    @PostMapping("/purchases")
    @Transactional
    public Receipt buy(@Valid @RequestBody Basket basket) {
        var purchase = new Purchase(basket.customer);
        for (Item item : basket.items) {
            if (products.take(item.product, item.quantity) == 0) throw new ResponseStatusException(HttpStatus.CONFLICT, "too few of " + item.product);
            purchase.getLines().add(new Purchase.Line(products.getReferenceById(item.product), item.quantity));
        }
        meters.counter("shop.purchases").increment();
        return new Receipt(purchases.save(purchase));
    }

    @GetMapping("/purchases/{id}")
    @Transactional(readOnly = true)
    public Receipt receipt(@PathVariable long id) {
        return new Receipt(purchases.getReferenceById(id));
    }
}
