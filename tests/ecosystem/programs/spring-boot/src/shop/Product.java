package shop;

import jakarta.persistence.*;
import java.math.BigDecimal;

@Entity
@Table(indexes = @Index(columnList = "aisle"))
public class Product {
    @Id @GeneratedValue private Long id;
    private String name;
    private String aisle;
    private BigDecimal price;
    private int stock;

    protected Product() {}

    Product(String name, String aisle, BigDecimal price, int stock) {
        this.name = name;
        this.aisle = aisle;
        this.price = price;
        this.stock = stock;
    }

    public Long getId() { return id; }
    public String getName() { return name; }
    public String getAisle() { return aisle; }
    public BigDecimal getPrice() { return price; }
    public int getStock() { return stock; }
}
