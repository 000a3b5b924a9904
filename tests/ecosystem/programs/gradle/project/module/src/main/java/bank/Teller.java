package bank;

import java.math.BigDecimal;
import java.time.Instant;

public class Teller {
    public sealed interface Order {}

    public record Deposit(String account, BigDecimal amount, String currency) implements Order {}

    public record Transfer(String from, String to, BigDecimal amount) implements Order {}

    public interface Audit {
        void log(Instant when, Order order);
    }

    private final Ledger ledger;
    private final Audit audit;

    public Teller(Ledger ledger, Audit audit) {
        this.ledger = ledger;
        this.audit = audit;
    }

    public Teller(Audit audit) {
        this(new Ledger(), audit);
    }

    public void carryOut(Order order) {
        switch (order) {
            case Deposit(var account, var amount, var currency) -> ledger.post(account, amount.multiply(Rates.of(currency)));
            case Transfer t when ledger.balance(t.from).compareTo(t.amount) < 0 -> throw new IllegalStateException("overdrawn: " + t.from);
            case Transfer(var from, var to, var amount) -> {
                ledger.post(from, amount.negate());
                ledger.post(to, amount);
            }
        }
        audit.log(Instant.now(), order);
    }
}
