import com.sun.net.httpserver.*;
import io.opentelemetry.api.GlobalOpenTelemetry;
import java.io.IOException;
import java.net.*;
import java.net.http.*;
import java.nio.file.*;
import java.sql.*;
import java.util.concurrent.*;
import java.util.logging.Logger;

/** Uses what the agent instruments: the JDK's HTTP server, both of its clients, executors, virtual threads, JDBC and logging. */
public class Traced {
    public static void main(String[] args) throws Exception {
        try (var database = DriverManager.getConnection("jdbc:h2:mem:shop");
                var pool = Executors.newFixedThreadPool(2);
                var virtual = Executors.newVirtualThreadPerTaskExecutor();
                var client = HttpClient.newHttpClient()) {
            var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            server.createContext("/price", exchange -> price(database, exchange));
            server.start();
            var base = URI.create("http://127.0.0.1:" + server.getAddress().getPort());

            var span = GlobalOpenTelemetry.getTracer("shop").spanBuilder("checkout").setAttribute("items", 2).startSpan();
            try (var _ = span.makeCurrent(); var statement = database.createStatement()) {
                statement.execute("CREATE TABLE price (item VARCHAR, cents INT)");
                statement.execute("INSERT INTO price VALUES ('tea', 250), ('ink', 900)");
                System.out.println(pool.submit(() -> client.send(get(base, "tea"), HttpResponse.BodyHandlers.ofString()).body()).get());
                System.out.println(virtual.submit(() -> {
                    try (var in = base.resolve("/price?ink").toURL().openStream()) {
                        return new String(in.readAllBytes());
                    }
                }).get());
                System.out.println(CompletableFuture.supplyAsync(() -> get(base, "gold"))
                        .thenCompose(request -> client.sendAsync(request, HttpResponse.BodyHandlers.discarding())).get().statusCode());
                Logger.getLogger("shop").info("checked out");
            } finally {
                span.end();
                server.stop(1);
            }
        }
        // The agent drops most of the VM's metrics in a shutdown hook, so wait for an export. That of collections is the last to appear.
        do {
            System.gc();
            Thread.sleep(1000);
        } while (!Files.readString(Path.of(args[0])).contains("jvm.gc.duration"));
    }

    static HttpRequest get(URI base, String item) {
        return HttpRequest.newBuilder(base.resolve("/price?" + item)).build();
    }

    static void price(Connection database, HttpExchange exchange) throws IOException {
        try (exchange; var query = database.prepareStatement("SELECT cents FROM price WHERE item = ?")) {
            query.setString(1, exchange.getRequestURI().getQuery());
            var rows = query.executeQuery();
            boolean found = rows.next();
            byte[] body = (found ? rows.getString(1) : "unknown").getBytes();
            exchange.sendResponseHeaders(found ? 200 : 404, body.length);
            exchange.getResponseBody().write(body);
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }
}
