import java.lang.management.*;
import java.util.concurrent.CompletableFuture;
import javax.management.NotificationEmitter;

public class Thresholds {
    public static String cross() throws Exception {
        var heard = new CompletableFuture<String>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((n, _) -> heard.complete(n.getType()), null, null);
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) if (pool.isUsageThresholdSupported()) pool.setUsageThreshold(1);
        return heard.get();
    }
}
