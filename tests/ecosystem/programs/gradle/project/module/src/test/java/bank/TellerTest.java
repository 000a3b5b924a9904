package bank;

import static java.math.BigDecimal.*;
import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;

import java.math.BigDecimal;
import java.time.Instant;
import org.junit.jupiter.api.*;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.*;
import org.mockito.junit.jupiter.MockitoExtension;

@ExtendWith(MockitoExtension.class)
class TellerTest {
    @Spy Ledger ledger;
    @Mock Teller.Audit audit;
    @InjectMocks Teller teller;
    @Captor ArgumentCaptor<Teller.Order> order;

    @Test
    void spiesOnAFinalClass() {
        doReturn(TEN).when(ledger).balance("a");
        teller.carryOut(new Teller.Transfer("a", "b", TWO));
        var calls = inOrder(ledger, audit);
        calls.verify(ledger).post("a", TWO.negate());
        calls.verify(audit).log(any(), order.capture());
        assertEquals(new Teller.Transfer("a", "b", TWO), order.getValue());
    }

    @ParameterizedTest
    @CsvSource({"2, 20", "0.5, 5.0"})
    void mocksAStaticMethod(BigDecimal rate, BigDecimal balance) {
        try (var rates = mockStatic(Rates.class)) {
            rates.when(() -> Rates.of("CHF")).thenReturn(rate);
            teller.carryOut(new Teller.Deposit("a", TEN, "CHF"));
        }
        assertEquals(balance, ledger.balance("a"));
        assertThrows(IllegalArgumentException.class, () -> Rates.of("CHF"));
    }

    @Test
    void mocksAClassOfTheJdk() {
        Instant noon = Instant.parse("2026-01-01T12:00:00Z");
        try (var instants = mockStatic(Instant.class, CALLS_REAL_METHODS)) {
            instants.when(Instant::now).thenReturn(noon);
            teller.carryOut(new Teller.Deposit("a", ONE, "EUR"));
        }
        verify(audit).log(eq(noon), any());
    }

    @Test
    void mocksAConstructor() {
        try (var ledgers = mockConstruction(Ledger.class)) {
            new Teller(audit).carryOut(new Teller.Deposit("a", ONE, "EUR"));
            verify(ledgers.constructed().getFirst()).post("a", ONE);
        }
    }

    @Nested
    class WithNoMoney {
        @Test
        void refusesATransfer() {
            var refusal = assertThrows(IllegalStateException.class, () -> teller.carryOut(new Teller.Transfer("a", "b", ONE)));
            assertEquals("overdrawn: a", refusal.getMessage());
            verifyNoInteractions(audit);
        }
    }
}
