import java.io.*;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/**
 * Usage: Load PORT REQUESTS FILE. Eight connections each send a request as soon as the last is answered, and one in ten is a purchase.
 * It prints the sum of the receipts' hashes, and writes the time per request and the 99th percentile to the file, in nanoseconds.
 * It speaks HTTP itself, so as to leave the processors to the server.
 */
public class Load {
    static final int CONNECTIONS = 8;

    static String request(int n) {
        String rest = " HTTP/1.1\r\nHost: localhost\r\n";
        if (n % 10 != 0) return (n % 10 < 7 ? "GET /products/" + (1 + n % 499) : "GET /aisles/aisle-" + n % 19 + "?page=" + n % 3) + rest + "\r\n";
        // Products are in rising order, so that no two transactions deadlock.
        String basket = "{\"customer\":\"c" + n + "\",\"items\":[{\"product\":" + (1 + n % 241) + ",\"quantity\":2},{\"product\":" + (250 + n % 239) + ",\"quantity\":1}]}";
        return "POST /purchases" + rest + "Content-Type: application/json\r\nContent-Length: " + basket.length() + "\r\n\r\n" + basket;
    }

    static class Connection implements Closeable {
        final int port;
        Socket socket;
        InputStream in;

        Connection(int port) {
            this.port = port;
        }

        String line() throws IOException {
            var line = new StringBuilder();
            for (int c; (c = in.read()) != '\n'; line.append((char) c)) {
                if (c < 0) throw new EOFException(line.toString());
            }
            return line.toString().strip();
        }

        byte[] exchange(String request) throws IOException {
            if (socket == null) {
                socket = new Socket(InetAddress.getLoopbackAddress(), port);
                in = new BufferedInputStream(socket.getInputStream());
            }
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            String status = line();
            if (!status.equals("HTTP/1.1 200")) throw new IOException(status + " for " + request);
            boolean last = false;
            int length = -1;
            for (String header; !(header = line()).isEmpty(); ) {
                last |= header.equals("Connection: close");
                if (header.startsWith("Content-Length: ")) length = Integer.parseInt(header.substring(header.indexOf(' ') + 1));
            }
            byte[] body = length < 0 ? chunks() : in.readNBytes(length);
            if (last) close();
            return body;
        }

        byte[] chunks() throws IOException {
            var body = new ByteArrayOutputStream();
            for (int size = -1; size != 0; line()) body.write(in.readNBytes(size = Integer.parseInt(line(), 16)));
            return body.toByteArray();
        }

        public void close() throws IOException {
            if (socket != null) socket.close();
            socket = null;
        }
    }

    public static void main(String[] args) throws Exception {
        int port = Integer.parseInt(args[0]);
        long[] waits = new long[Integer.parseInt(args[1])];
        var clients = new ArrayList<Callable<Long>>();
        for (int i = 0; i < CONNECTIONS; i++) {
            int from = waits.length * i / CONNECTIONS, to = waits.length * (i + 1) / CONNECTIONS;
            clients.add(() -> {
                long receipts = 0;
                try (var connection = new Connection(port)) {
                    for (int n = from; n < to; n++) {
                        long sent = System.nanoTime();
                        byte[] body = connection.exchange(request(n));
                        waits[n] = System.nanoTime() - sent;
                        if (n % 10 == 0) receipts += Arrays.hashCode(body);
                    }
                }
                return receipts;
            });
        }
        long receipts = 0, start = System.nanoTime();
        try (var threads = Executors.newFixedThreadPool(CONNECTIONS)) {
            for (var client : threads.invokeAll(clients)) receipts += client.get();
        }
        long each = (System.nanoTime() - start) / waits.length;
        Arrays.sort(waits);
        Files.writeString(Path.of(args[2]), each + " " + waits[waits.length * 99 / 100] + "\n");
        System.out.println(waits.length + " requests, receipts " + receipts);
    }
}
