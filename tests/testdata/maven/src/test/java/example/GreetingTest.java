package example;

import static org.junit.Assert.*;

import org.junit.Test;

public class GreetingTest {
    @Test public void greets() { assertEquals("Hello, Zoë", new Greeting("Zoë").text()); }

    @Test public void runsInAForkOnTroupe() {
        assertTrue(System.getProperty("sun.java.command").contains("surefirebooter"));
        assertTrue(System.getProperty("java.vm.name").startsWith("Troupe"));
        assertEquals(System.getenv("JAVA_HOME"), System.getProperty("java.home"));
    }
}
