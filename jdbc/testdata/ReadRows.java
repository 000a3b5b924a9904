import java.sql.*;
import java.time.LocalDateTime;

/** The loop of bench_debian_test.go, in Java. */
public class ReadRows {
    public static long read(Connection connection, String query) throws SQLException {
        long sum = 0;
        try (PreparedStatement statement = connection.prepareStatement(query); ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                long id = rows.getLong(1);
                String name = rows.getString(2);
                double price = rows.getDouble(3);
                boolean sold = rows.getBoolean(4);
                LocalDateTime made = rows.getObject(5, LocalDateTime.class);
                sum += id + name.length() + (long) price + (sold ? 1 : 0) + made.getSecond();
            }
        }
        return sum;
    }
}
