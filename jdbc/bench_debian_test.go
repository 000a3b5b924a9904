//go:build debian

package jdbc_test

import (
	"database/sql"
	"slices"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/jdbc"
)

// BenchmarkDebianMillionRows reads a table of H2's in Go and in Java by turns, in one VM, and reports the medians.
func BenchmarkDebianMillionRows(b *testing.B) {
	const url, all, warmUps = "jdbc:h2:mem:bench", "SELECT id, name, price, sold, made FROM item", 5
	vm := newVM(b, withDrivers(jdktest.Compile(b, "testdata/ReadRows.java")), troupe.WithMaxHeap(2<<30))
	db := sql.OpenDB(jdbc.Connector(vm, url))
	defer db.Close()
	exec(b, db, "CREATE TABLE item (id BIGINT PRIMARY KEY, name VARCHAR(40), price DOUBLE PRECISION, sold BOOLEAN, made TIMESTAMP)")
	exec(b, db, `INSERT INTO item SELECT x, 'item number ' || x, x / 8.0, MOD(x, 3) = 0, DATEADD(SECOND, x, TIMESTAMP '2024-01-01 00:00:00')
		FROM SYSTEM_RANGE(1, 1000000)`)
	connection := must(vm.CallStatic(background, "java.sql.DriverManager", "getConnection", url))

	// By default H2 gathers every row before it returns the first, and keeps them for the next identical query.
	for _, mode := range []struct{ name, settings string }{
		{"default", "SET OPTIMIZE_REUSE_RESULTS 0"},
		{"lazy", "SET LAZY_QUERY_EXECUTION 1"},
	} {
		b.Run(mode.name, func(b *testing.B) {
			exec(b, db, mode.settings)
			statement := must(connection.(*troupe.Object).Call(background, "createStatement"))
			must(statement.(*troupe.Object).Call(background, "execute", mode.settings))
			var inGo, inJava []float64
			round := func() {
				start := time.Now()
				want := must(vm.CallStatic(background, "ReadRows", "read", connection, all))
				middle := time.Now()
				same(b, readRows(b, db, all), want)
				inJava, inGo = append(inJava, middle.Sub(start).Seconds()), append(inGo, time.Since(middle).Seconds())
			}
			for range warmUps {
				round()
			}
			for b.Loop() {
				round()
			}
			median := func(times []float64) float64 {
				return slices.Sorted(slices.Values(times[warmUps:]))[(len(times)-warmUps)/2]
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*median(inGo), "go-ms")
			b.ReportMetric(1000*median(inJava), "java-ms")
			b.ReportMetric(median(inGo)/median(inJava), "ratio")
		})
	}
}

func readRows(b *testing.B, db *sql.DB, query string) (sum int64) {
	rows := must(db.QueryContext(b.Context(), query))
	defer rows.Close()
	var (
		id    int64
		name  string
		price float64
		sold  bool
		made  time.Time
	)
	for rows.Next() {
		if err := rows.Scan(&id, &name, &price, &sold, &made); err != nil {
			b.Fatal(err)
		}
		if sum += id + int64(len(name)) + int64(price) + int64(made.Second()); sold {
			sum++
		}
	}
	check(b, rows.Err())
	return sum
}
