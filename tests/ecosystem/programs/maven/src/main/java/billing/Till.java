package billing;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;

public class Till {
    public static final class Prices {
        public int of(String item) {
            return item.length() * 100;
        }
    }

    public interface Bank {
        boolean charge(String account, int cents);
    }

    public static class Receipt {
        public String print(int cents) {
            return "paid " + cents;
        }
    }

    private final Prices prices;
    private final Bank bank;

    public Till(Prices prices, Bank bank) {
        this.prices = prices;
        this.bank = bank;
    }

    public static int discount(DayOfWeek day) {
        return switch (day) {
            case MONDAY -> 10;
            case SUNDAY -> 25; // no test comes here, which the coverage must show
            default -> 0;
        };
    }

    public int total(List<String> items) {
        return items.stream().mapToInt(prices::of).sum();
    }

    public String pay(String account, List<String> items) {
        int cents = total(items) * (100 - discount(LocalDate.now().getDayOfWeek())) / 100;
        if (!bank.charge(account, cents)) {
            throw new IllegalStateException(account + " was declined");
        }
        return new Receipt().print(cents);
    }
}
