import static org.apache.spark.sql.functions.*;

import java.util.List;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.*;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/** Usage: Sales ROWS. Writes generated sales as Parquet and customers as JSON, and queries them. */
public class Sales {
    static final List<String> QUERIES = List.of(
        "select region, count(*), sum(price * quantity), count(distinct product) from sales join customers using (customer) group by region order by region",
        "select year(day) y, quarter(day) q, sum(quantity), max(price) from sales where day < date '2021-01-01' group by rollup (y, q) order by y, q",
        """
        select * from (
          select channel, product, revenue, rank() over (partition by channel order by revenue desc, product) place
          from (select channel, product, sum(price * quantity) revenue from sales group by channel, product))
        where place <= 2 order by channel, place""",
        """
        select /*+ merge(a) */ count(*), sum(a.quantity * b.quantity)
        from sales a join sales b on a.id = b.id + 1 and a.channel = b.channel""",
        "select band(quantity) b, count(*), min(regexp_extract(note, '([a-f]+)[0-9]', 1)), max(upper(note)) from sales group by b order by b",
        "select name from customers c where not exists (select 1 from sales s where s.customer = c.customer and s.price > 99.9) order by name limit 3");

    public static void main(String[] args) throws Exception {
        try (var spark = SparkSession.builder().appName("sales").getOrCreate()) {
            spark.range(Long.parseLong(args[0])).selectExpr(
                    "id", "pmod(hash(id, 1), 5000) customer", "pmod(hash(id, 2), 800) product", "1 + pmod(hash(id, 3), 9) quantity",
                    "cast(pmod(hash(id, 4), 10000) / 100 as decimal(9, 2)) price", "date_add(date '2020-01-01', pmod(hash(id, 5), 1000)) day",
                    "elt(1 + pmod(hash(id, 6), 3), 'web', 'shop', 'phone') channel", "hex(xxhash64(id)) || md5(string(id % 1000)) note")
                .write().partitionBy("channel").parquet("sales");
            spark.range(5000).select(col("id").as("customer"), concat(lit("Zoë "), col("id")).as("name"), col("id").mod(7).as("region"))
                .write().option("compression", "gzip").json("customers");
            spark.read().parquet("sales").createOrReplaceTempView("sales");
            spark.read().json("customers").cache().createOrReplaceTempView("customers");
            spark.udf().register("band", (UDF1<Integer, String>) quantity -> quantity < 4 ? "few" : "many", DataTypes.StringType);

            for (String query : QUERIES) System.out.println(spark.sql(query).collectAsList());
            System.out.println(spark.table("sales").map((MapFunction<Row, Integer>) row -> row.<String>getAs("note").length(), Encoders.INT())
                .groupBy("value").count().orderBy("value").collectAsList());
        }
    }
}
