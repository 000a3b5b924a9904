import static org.mockito.Mockito.*;

public class Mocked {
    static final class Prices {
        final int of(String item) { return item.length(); }
        int total(String first, String second) { return of(first) + of(second); }
    }

    public static void main(String[] args) {
        Prices real = new Prices();
        int sum = 0;
        for (int i = 0; i < 200_000; i++) sum += real.total("a", "bc");
        Prices mock = mock(Prices.class), spy = spy(real);
        when(mock.of("tea")).thenReturn(40);
        doReturn(100).when(spy).of("pot");
        System.out.println(sum + " " + mock.of("tea") + " " + mock.of("cup") + " " + spy.total("pot", "lid") + " " + real.of("tea"));
        verify(mock, times(2)).of(anyString());
        try {
            verify(mock).total("never", "called");
        } catch (AssertionError e) {
            System.out.println(e.getClass().getSimpleName());
        }
    }
}
