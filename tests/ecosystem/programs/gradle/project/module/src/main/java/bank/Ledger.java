package bank;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;

public final class Ledger {
    private final Map<String, BigDecimal> balances = new HashMap<>();

    public BigDecimal balance(String account) {
        return balances.getOrDefault(account, BigDecimal.ZERO);
    }

    public void post(String account, BigDecimal amount) {
        balances.merge(account, amount, BigDecimal::add);
    }
}
