import java.sql.*;
import java.util.StringJoiner;

/** Asks a Trino server about TPC-H's tiny data set, over JDBC. The server compiles each query to bytecode. */
public class Queries {
    static final String[] QUERIES = {
        """
        SELECT returnflag, linestatus, count(*), sum(CAST(extendedprice AS decimal(12, 2)) * (1 - CAST(discount AS decimal(3, 2)))), max(shipdate)
        FROM lineitem WHERE shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY GROUP BY 1, 2 ORDER BY 1, 2""",
        """
        SELECT n.name, count(DISTINCT o.orderkey), sum(CAST(l.quantity AS bigint)) AS units
        FROM customer c JOIN orders o ON c.custkey = o.custkey JOIN lineitem l ON l.orderkey = o.orderkey JOIN nation n ON n.nationkey = c.nationkey
        WHERE l.shipmode IN ('AIR', 'RAIL') GROUP BY 1 ORDER BY units DESC, 1 LIMIT 5""",
        """
        SELECT * FROM (SELECT mktsegment, name, acctbal, rank() OVER (PARTITION BY mktsegment ORDER BY acctbal DESC) AS place FROM customer)
        WHERE place = 1 ORDER BY 1, 2""",
        """
        SELECT count_if(regexp_like(comment, 'special.*requests')), to_hex(checksum(md5(to_utf8(comment)))),
               max(json_format(CAST(transform(split(clerk, '#'), part -> reverse(part)) AS json))) FROM orders""",
        "SELECT count(*) FROM nation WHERE 1 / (regionkey - 2) > 0",
    };

    public static void main(String[] args) throws SQLException {
        try (var connection = DriverManager.getConnection("jdbc:trino://127.0.0.1:" + args[0] + "/tpch/tiny?user=test");
                var statement = connection.createStatement()) {
            for (String query : QUERIES) {
                try (var rows = statement.executeQuery(query)) {
                    while (rows.next()) {
                        var row = new StringJoiner(" | ");
                        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                            row.add(rows.getString(i));
                        }
                        System.out.println(row);
                    }
                } catch (SQLException e) {
                    if (!e.getMessage().endsWith("Division by zero")) {
                        throw e;
                    }
                    System.out.println("division by zero, code " + e.getErrorCode());
                }
            }
        }
    }
}
