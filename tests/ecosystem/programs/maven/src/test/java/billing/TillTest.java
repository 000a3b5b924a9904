package billing;

import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.*;
import org.mockito.junit.jupiter.MockitoExtension;

/** Mockito attaches its agent to its own VM, and retransforms classes that JaCoCo's agent has already changed. */
@ExtendWith(MockitoExtension.class)
class TillTest {
    @Spy Till.Prices prices = new Till.Prices();
    @Mock Till.Bank bank;
    @InjectMocks Till till;

    @ParameterizedTest
    @CsvSource({"MONDAY, 10", "FRIDAY, 0"})
    void discounts(DayOfWeek day, int percent) {
        assertEquals(percent, Till.discount(day));
    }

    @Test
    void spiesOnAFinalClass() {
        doReturn(5).when(prices).of("tea");
        assertEquals(505, till.total(List.of("tea", "bread")));
        verify(prices, times(2)).of(anyString());
    }

    @Test
    void mocksAStaticMethodOfTheJdkAndAConstructor() {
        var monday = LocalDate.of(2024, 1, 1);
        when(bank.charge("ada", 270)).thenReturn(true);
        try (var dates = mockStatic(LocalDate.class, CALLS_REAL_METHODS);
                var receipts = mockConstruction(Till.Receipt.class, (receipt, _) -> when(receipt.print(270)).thenReturn("mocked"))) {
            dates.when(LocalDate::now).thenReturn(monday);
            assertEquals("mocked", till.pay("ada", List.of("tea")));
            assertEquals(1, receipts.constructed().size());
        }
        assertNotEquals(monday, LocalDate.now());
    }

    @Test
    void mocksAMethodThatIsAlreadyCompiled() {
        assertEquals(20_000_000, mondays(2_000_000));
        try (var discounts = mockStatic(Till.class)) {
            discounts.when(() -> Till.discount(DayOfWeek.MONDAY)).thenReturn(1);
            assertEquals(3, mondays(3));
        }
        assertEquals(30, mondays(3));
    }

    private static int mondays(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += Till.discount(DayOfWeek.MONDAY);
        }
        return sum;
    }

    @Test
    void reportsADeclinedCard() {
        assertEquals("bob was declined", assertThrows(IllegalStateException.class, () -> till.pay("bob", List.of())).getMessage());
    }
}
