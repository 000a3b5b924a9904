// stress: 20000
import jdk.jfr.*;

/** Libraries define and fire JFR events whether or not anything records them. */
public class RecorderEvents {
    @Name("example.Order") @Label("Order") @Category("Shop")
    static class Order extends Event {
        @Label("Count") int count;
    }

    public static void main(String[] args) {
        Order order = new Order();
        order.begin();
        order.count = 3;
        order.end();
        System.out.println(order.isEnabled() + " " + order.shouldCommit() + " " + FlightRecorder.isInitialized());
        order.commit();
        FlightRecorder.register(Order.class);
        Runnable hook = () -> {};
        FlightRecorder.addPeriodicEvent(Order.class, hook);
        FlightRecorder.removePeriodicEvent(hook);
        FlightRecorder.unregister(Order.class);
        if (FlightRecorder.isAvailable()) new Recording().close();
        System.out.println("done");
    }
}
