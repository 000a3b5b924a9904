package bank;

import java.math.BigDecimal;

public class Rates {
    private Rates() {}

    public static BigDecimal of(String currency) {
        if (currency.equals("EUR")) return BigDecimal.ONE;
        throw new IllegalArgumentException("no rate for " + currency);
    }
}
