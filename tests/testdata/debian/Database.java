import java.sql.*;

public class Database {
    public static void main(String[] args) throws Exception {
        try (Connection c = DriverManager.getConnection(args[0]); Statement s = c.createStatement()) {
            s.execute("create table sale(id int primary key, shop varchar(9), amount int)");
            c.setAutoCommit(false);
            try (PreparedStatement insert = c.prepareStatement("insert into sale values(?, ?, ?)")) {
                for (int i = 0; i < 20_000; i++) {
                    insert.setInt(1, i);
                    insert.setString(2, "café" + i % 4);
                    insert.setInt(3, i * 31 % 97);
                    insert.addBatch();
                }
                insert.executeBatch();
            }
            c.commit();
            s.execute("delete from sale");
            c.rollback();
            try (ResultSet r = s.executeQuery("select a.shop, sum(b.amount) from sale a join sale b on b.id = a.amount group by a.shop order by 1")) {
                while (r.next()) System.out.println(r.getString(1) + " " + r.getLong(2));
            }
            try {
                s.execute("insert into sale values(1, '', 0)");
            } catch (SQLException e) {
                System.out.println("refused " + e.getErrorCode());
            }
            c.commit();
        }
    }
}
