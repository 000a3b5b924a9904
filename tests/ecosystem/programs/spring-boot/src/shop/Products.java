package shop;

import java.math.BigDecimal;
import java.util.List;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.*;

interface Products extends JpaRepository<Product, Long> {
    record Aisle(String name, long products, BigDecimal dearest) {}

    List<Product> findByAisleOrderByPriceDescIdAsc(String aisle, Pageable page);

    @Query("select p.aisle, count(p), max(p.price) from Product p group by p.aisle order by p.aisle")
    List<Aisle> aisles();

    @Modifying
    @Query("update Product p set p.stock = p.stock - :quantity where p.id = :id and p.stock >= :quantity")
    int take(long id, int quantity);
}
