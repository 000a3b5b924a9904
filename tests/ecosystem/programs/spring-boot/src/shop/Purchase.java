package shop;

import jakarta.persistence.*;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

@Entity
public class Purchase {
    @Embeddable
    public record Line(@ManyToOne(fetch = FetchType.LAZY) Product product, int quantity) {}

    @Id @GeneratedValue private Long id;
    private String customer;
    @ElementCollection @OrderColumn private List<Line> lines = new ArrayList<>();

    protected Purchase() {}

    Purchase(String customer) {
        this.customer = customer;
    }

    public Long getId() { return id; }
    public String getCustomer() { return customer; }
    public List<Line> getLines() { return lines; }

    BigDecimal total() {
        return lines.stream().map(line -> line.product.getPrice().multiply(BigDecimal.valueOf(line.quantity))).reduce(BigDecimal.ZERO, BigDecimal::add);
    }
}
