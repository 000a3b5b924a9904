import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/**
 * A JDBC driver whose SQL is a command and a number:
 *
 * <pre>
 * select N      rows 1 to N
 * select N wide the same, with a megabyte in each
 * select N fail the same, and then an error
 * select N wait the same, and then a row that comes only with proceed(), or fails with cancel()
 * select N late the same, and then the end, which comes only with cancel()
 * returning N   rows 1 to N of an update that takes effect once it has had cancel()
 * column T ...  a column of the type T, whose values are null, x (only getBytes works), nan (getObject fails) or a number
 * echo ? ? ...  one row, of the arguments
 * sets          2 rows, an update count, and 3 rows
 * insert N      an update count of N, and the keys 1 to N
 * wait          an update that ends with proceed() or a commit, or fails with cancel()
 * stuck         the same, but cancel() does nothing
 * </pre>
 */
public class Tiny {
    public static final AtomicInteger open = new AtomicInteger(), connections = new AtomicInteger(),
        waiting = new AtomicInteger(), rowsRead = new AtomicInteger(), overlaps = new AtomicInteger();
    private static final List<WeakReference<Object>> made = new CopyOnWriteArrayList<>();
    private static final List<String> log = new ArrayList<>();
    private static final Semaphore proceed = new Semaphore(0);
    private static volatile int generation;

    public static void register() throws SQLException {
        DriverManager.registerDriver(proxy(Driver.class, (name, args) -> {
            if (!name.equals("connect") || !((String) args[0]).startsWith("jdbc:tiny:")) return null;
            if (args[0].equals("jdbc:tiny:slow")) await(new AtomicBoolean());
            if (!((Properties) args[1]).isEmpty()) log(new TreeMap<>((Properties) args[1]).toString());
            return connection();
        }));
        made.clear();
    }

    public static void proceed() { proceed.release(); }

    /** Loses every connection that is open. */
    public static void restart() { generation++; }

    public static long reachable() { return made.stream().filter(r -> r.get() != null).count(); }

    public static synchronized String takeLog() {
        String all = String.join(" ", log);
        log.clear();
        return all;
    }

    private static synchronized void log(String entry) { log.add(entry); }

    private static void await(AtomicBoolean cancelled) throws Exception {
        waiting.incrementAndGet();
        try {
            while (!proceed.tryAcquire(1, TimeUnit.MILLISECONDS)) {
                if (cancelled.get()) throw new SQLException("cancelled", "57014");
            }
        } finally {
            waiting.decrementAndGet();
        }
    }

    private static void awaitCancel(AtomicBoolean cancelled) throws Exception {
        try {
            await(cancelled);
        } catch (SQLException tooLate) {
            // The work is done.
        }
    }

    interface Methods { Object call(String name, Object[] args) throws Exception; }

    private static <T> T proxy(Class<T> type, Methods methods) {
        Object proxy = Proxy.newProxyInstance(Tiny.class.getClassLoader(), new Class<?>[] {type}, (p, m, args) -> methods.call(m.getName(), args));
        made.add(new WeakReference<>(proxy));
        return type.cast(proxy);
    }

    /** Counts the object as open until it is closed, and notes any two calls that overlap on one connection. */
    private static <T> T resource(Class<T> type, AtomicInteger inside, Methods methods) {
        open.incrementAndGet();
        AtomicBoolean closed = new AtomicBoolean();
        return proxy(type, (name, args) -> {
            if (name.equals("cancel")) return methods.call(name, args);
            if (inside.getAndIncrement() > 0) overlaps.incrementAndGet();
            try {
                if (!name.equals("close") && closed.get()) throw new SQLException("closed");
                if (!name.equals("close")) return methods.call(name, args);
                if (!closed.getAndSet(true)) open.decrementAndGet();
                return null;
            } finally {
                inside.decrementAndGet();
            }
        });
    }

    private static Connection connection() {
        connections.incrementAndGet();
        int born = generation;
        AtomicInteger inside = new AtomicInteger();
        Map<String, Object> settings = new HashMap<>(Map.of("AutoCommit", true, "ReadOnly", false, "TransactionIsolation", 2));
        return resource(Connection.class, inside, (name, args) -> {
            if (name.equals("isValid")) return born == generation;
            if (born != generation) throw new SQLException("the connection is lost", "08006");
            switch (name) {
                case "getMetaData":
                    return proxy(DatabaseMetaData.class, (n, a) -> n.startsWith("supports") ? true : "Tiny");
                case "prepareStatement":
                    return statement((String) args[0], inside, born);
                case "commit", "rollback":
                    log(name);
                    if (name.equals("commit")) proceed.release(waiting.get());
                    return null;
            }
            if (!name.startsWith("set")) return settings.get(name.replaceFirst("^(get|is)", ""));
            if (!settings.put(name.substring(3), args[0]).equals(args[0])) log(name.substring(3) + "=" + args[0]);
            return null;
        });
    }

    private static PreparedStatement statement(String sql, AtomicInteger inside, int born) throws SQLException {
        String[] words = sql.split(" ");
        if (!Set.of("select", "returning", "column", "echo", "sets", "insert", "wait", "stuck").contains(words[0])) throw new SQLSyntaxErrorException("no " + words[0], "42000", 17);
        Object[] parameters = new Object[(int) sql.chars().filter(c -> c == '?').count()];
        int n = words.length > 1 && parameters.length == 0 ? Integer.parseInt(words[1]) : 1;
        String option = words.length > 2 ? words[2] : "";
        AtomicBoolean cancelled = new AtomicBoolean();
        AtomicInteger position = new AtomicInteger();
        return resource(PreparedStatement.class, inside, (name, args) -> {
            switch (name) {
                case "getParameterMetaData":
                    return proxy(ParameterMetaData.class, (m, a) -> switch (m) {
                        case "getParameterCount" -> parameters.length;
                        default -> throw new SQLFeatureNotSupportedException();
                    });
                case "cancel":
                    cancelled.set(!words[0].equals("stuck"));
                    return null;
                case "execute":
                    if (born != generation) throw new SQLException("the connection is lost", "08006");
                    position.set(0);
                    if (words[0].equals("wait") || words[0].equals("stuck")) await(cancelled);
                    if (words[0].equals("returning")) awaitCancel(cancelled);
                    return Set.of("select", "returning", "column", "echo", "sets").contains(words[0]);
                case "getMoreResults":
                    return position.incrementAndGet() == 2 && words[0].equals("sets");
                case "getUpdateCount":
                    return position.get() == (words[0].equals("sets") ? 1 : 0) ? n : -1;
                case "getGeneratedKeys":
                    return results(inside, n, 1, row -> new Object[] {row}, () -> false);
                case "getResultSet":
                    if (words[0].equals("echo")) {
                        Object[] copy = parameters.clone();
                        return results(inside, 1, copy.length, row -> copy, () -> false);
                    }
                    if (words[0].equals("column")) return column(inside, n, Arrays.copyOfRange(words, 2, words.length));
                    int count = words[0].equals("sets") ? 2 + position.get() / 2 : n;
                    return results(inside, count, 2, row -> new Object[] {row, option.equals("wide") ? "x".repeat(1 << 20) : "row " + row}, () -> {
                        if (option.equals("fail")) throw new SQLDataException("division by zero", "22012", 7);
                        if (option.equals("wait")) await(cancelled);
                        if (option.equals("late")) awaitCancel(cancelled);
                        return false;
                    });
                case "clearParameters":
                    Arrays.fill(parameters, null);
                    return null;
            }
            parameters[(int) args[0] - 1] = args[1];
            return null;
        });
    }

    private static ResultSet column(AtomicInteger inside, int type, String[] values) {
        AtomicInteger row = new AtomicInteger(-1);
        return resource(ResultSet.class, inside, (name, args) -> {
            if (name.equals("next")) return row.incrementAndGet() < values.length;
            if (name.equals("getMetaData")) return proxy(ResultSetMetaData.class, (m, a) -> switch (m) {
                case "getColumnCount" -> 1;
                case "getColumnType" -> type;
                default -> throw new SQLFeatureNotSupportedException();
            });
            String value = values[row.get()];
            if (value.equals("null")) return null;
            if (name.equals("getBytes")) return value.getBytes();
            if (value.equals("x") || value.equals("nan") && name.equals("getObject")) throw new SQLDataException("unreadable", "22018");
            return name.equals("getObject") ? new java.math.BigDecimal(value) : value;
        });
    }

    private static ResultSet results(AtomicInteger inside, int count, int columns, java.util.function.IntFunction<Object[]> rows, Callable<Boolean> atEnd) {
        AtomicInteger row = new AtomicInteger();
        return resource(ResultSet.class, inside, (name, args) -> switch (name) {
            case "next" -> {
                rowsRead.incrementAndGet();
                yield row.incrementAndGet() <= count || atEnd.call();
            }
            case "getObject" -> rows.apply(row.get())[(int) args[0] - 1];
            case "getString" -> rows.apply(row.get())[(int) args[0] - 1].toString();
            default -> proxy(ResultSetMetaData.class, (m, a) -> switch (m) {
                case "getColumnCount" -> columns;
                case "getColumnLabel" -> "c" + a[0];
                case "getColumnType" -> Types.NULL;
                default -> throw new SQLFeatureNotSupportedException();
            });
        });
    }
}
