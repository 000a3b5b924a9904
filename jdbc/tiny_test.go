package jdbc_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"sync"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/jdbc"
)

// tiny is a database of the driver in testdata/Tiny.java.
type tiny struct {
	*sql.DB
	vm *troupe.VM
}

func (d tiny) call(method string) any { return must(d.vm.CallStatic(background, "Tiny", method)) }

func (d tiny) counter(name string) int {
	counter, _ := must(d.vm.GetStatic(background, "Tiny", name)).(*troupe.Object)
	defer counter.Release()
	n, _ := must(counter.Call(background, "get")).(int32)
	return int(n)
}

func (d tiny) awaitWaiters(t *testing.T, n int) {
	t.Helper()
	eventually(t, "the driver waits", func() bool { return d.counter("waiting") == n })
}

// cancelOnceWaiting runs work, and cancels its context when the driver is waiting.
func (d tiny) cancelOnceWaiting(t *testing.T, work func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	d.awaitWaiters(t, 1)
	cancel()
	failsWith(t, <-done, context.Canceled)
}

func TestTinyDriver(t *testing.T) {
	// With a pool of one, a call that waited there would hold up every other.
	vm := newVM(t, troupe.WithClassPath(jdktest.Compile(t, "testdata/Tiny.java")), troupe.WithPoolSize(1), troupe.WithMaxAbandoned(1), troupe.WithMaxHeap(64<<20))
	d := tiny{vm: vm}
	d.call("register")
	for name, test := range map[string]func(*testing.T, tiny){
		"properties": testProperties, "values": testValues, "bad arguments": testBadArguments, "errors": testErrors,
		"batches": testBatches, "error in a batch": testErrorInBatch, "slow row": testSlowRow, "result sets": testResultSets,
		"results": testResults, "transactions": testTransactions, "overlapping rows": testOverlappingRows,
		"cancel": testCancel, "abandon": testAbandon, "abandon connecting": testAbandonConnecting,
		"lock waits": testLockWaits, "lost connection": testLostConnection, "handles": testHandles,
		"in a scope": testInScope, "cancel too late": testCancelTooLate, "fallback getters": testFallbackGetters,
	} {
		t.Run(name, func(t *testing.T) {
			d.DB = sql.OpenDB(jdbc.Connector(vm, "jdbc:tiny:"))
			d.call("takeLog")
			test(t, d)
			check(t, d.Close())
			eventually(t, "everything is closed", func() bool { return d.counter("open") == 0 })
			same(t, d.counter("overlaps"), 0)
		})
	}
	t.Run("busy VM", func(t *testing.T) { testBusyVM(t, d) })
	t.Run("closed VM", func(t *testing.T) {
		db := sql.OpenDB(jdbc.Connector(vm, "jdbc:tiny:"))
		check(t, db.Ping())
		check(t, vm.Close(background))
		failsWith(t, errorOf(db.Exec("insert 1")), troupe.ErrClosed)
		check(t, db.Close())
	})
}

func testProperties(t *testing.T, d tiny) {
	db := sql.OpenDB(jdbc.Connector(d.vm, "jdbc:tiny:", jdbc.WithUser("é"), jdbc.WithPassword("a;b"), jdbc.WithProperty("ssl", "no")))
	defer db.Close()
	c := must(db.Conn(background))
	defer c.Close()
	same(t, d.call("takeLog"), "{password=a;b, ssl=no, user=é}")
	check(t, c.Raw(func(raw any) error {
		holder, ok := raw.(interface{ JavaObject() *troupe.Object })
		same(t, ok && holder.JavaObject().InstanceOf("java.sql.Connection"), true)
		return nil
	}))
	fails(t, sql.OpenDB(jdbc.Connector(d.vm, "jdbc:other:")).Ping(), "No suitable driver")
	fails(t, sql.OpenDB(jdbc.Connector(nil, "jdbc:tiny:")).Ping(), "the VM is nil")
}

type fraction struct{}

func (fraction) Decompose([]byte) (byte, bool, []byte, int32) { return 0, true, []byte{1, 0}, -9 }

func testValues(t *testing.T, d tiny) {
	parse := func(class, text string) any { return must(d.vm.CallStatic(background, class, "parse", text)) }
	east := time.FixedZone("", 5*3600+1800)
	for _, c := range [][2]any{
		{nil, nil}, {[]byte(nil), nil}, {(*big.Int)(nil), nil}, {true, true}, {math.MinInt64, int64(math.MinInt64)}, {-1.5, -1.5},
		{"", ""}, {"é\x00😀", "é\x00😀"}, {[]byte{}, []byte{}}, {[]byte{0, 255}, []byte{0, 255}},
		{uint64(math.MaxUint64), "18446744073709551615"}, {new(big.Int).Lsh(big.NewInt(-1), 70), "-1180591620717411303424"},
		{fraction{}, "-0.000000256"}, {must(d.vm.NewObject(background, "java.math.BigDecimal", "1E+999999999")), "1E+999999999"},
		{time.Time{}, time.Time{}},
		{time.Date(1969, 12, 31, 23, 59, 59, 1, east), time.Date(1969, 12, 31, 18, 29, 59, 1, time.UTC)},
		{parse("java.time.OffsetDateTime", "2024-03-10T02:30+05:30"), time.Date(2024, 3, 10, 2, 30, 0, 0, east)},
		{parse("java.time.LocalDate", "1500-02-03"), time.Date(1500, 2, 3, 0, 0, 0, 0, time.UTC)},
		{must(d.vm.NewObject(background, "java.sql.Timestamp", int64(-1))), time.UnixMilli(-1).UTC()},
		{must(d.vm.NewObject(background, "java.sql.Date", int64(86400000))), time.Date(1970, 1, 2, 0, 0, 0, 0, time.UTC)},
		{parse("java.time.Period", "P2D"), "P2D"},
	} {
		same(t, query(t, d, "echo ? ?", c[0], 1), [][]any{{c[1], int64(1)}})
	}
}

func testBadArguments(t *testing.T, d tiny) {
	fails(t, errorOf(d.Exec("echo ?")), "expected 1 arguments")
	fails(t, errorOf(d.Exec("echo ?", sql.Named("a", 1))), "no named parameters")
	fails(t, errorOf(d.Exec("echo ?", sql.Out{Dest: new(int)})), "output parameters")
	fails(t, errorOf(d.Exec("echo ?", "\xff")), "UTF-8")
	fails(t, errorOf(d.Exec("echo ?", struct{}{})), "unsupported type")
}

func testErrors(t *testing.T, d tiny) {
	err := errorOf(d.Exec("frob"))
	e := sqlError(t, err)
	same(t, []any{e.SQLState, e.VendorCode, err.Error()}, []any{"42000", 17, "jdbc: no frob (SQLSTATE 42000)"})
	thrown, ok := errors.AsType[*troupe.Exception](err)
	same(t, ok && thrown.InstanceOf("java.sql.SQLSyntaxErrorException"), true)
	same(t, d.Stats().Idle, 1)
}

func numbered(n int) (rows [][]any) {
	for i := 1; i <= n; i++ {
		rows = append(rows, []any{int64(i), fmt.Sprint("row ", i)})
	}
	return rows
}

func testBatches(t *testing.T, d tiny) {
	for _, n := range []int{0, 1, 200000} {
		same(t, query(t, d, fmt.Sprint("select ", n)), numbered(n))
	}
	// All of these rows would not fit the heap.
	before := d.counter("rowsRead")
	rows := must(d.Query("select 100 wide"))
	for n := 1; rows.Next(); n++ {
		if ahead := d.counter("rowsRead") - before - n; ahead > 1 {
			t.Fatalf("Java has read %d large rows ahead", ahead)
		}
	}
	check(t, rows.Err())
}

func testErrorInBatch(t *testing.T, d tiny) {
	for _, n := range []int{0, 3, 2000} {
		rows := must(d.Query(fmt.Sprint("select ", n, " fail")))
		same(t, readSet(rows), numbered(n))
		same(t, sqlError(t, rows.Err()).SQLState, "22012")
	}
}

func testSlowRow(t *testing.T, d tiny) {
	start := func(ctx context.Context) *sql.Rows {
		rows := must(d.QueryContext(ctx, "select 3 wait"))
		for range 3 {
			same(t, rows.Next(), true)
		}
		return rows
	}
	rows := start(background)
	d.call("proceed")
	same(t, rows.Next(), false)
	check(t, rows.Err())

	rows = start(background)
	d.awaitWaiters(t, 1)
	check(t, rows.Close())

	d.cancelOnceWaiting(t, func(ctx context.Context) error {
		rows := must(d.QueryContext(ctx, "select 0 wait"))
		rows.Next()
		return rows.Err()
	})
}

func testResultSets(t *testing.T, d tiny) {
	for _, skip := range []bool{false, true} {
		rows := must(d.Query("sets"))
		if !skip {
			same(t, readSet(rows), numbered(2))
		}
		same(t, rows.NextResultSet(), true)
		same(t, readSet(rows), numbered(3))
		same(t, rows.NextResultSet(), false)
		check(t, rows.Err())
	}
	same(t, query(t, d, "insert 1"), numbered(0))
}

func testResults(t *testing.T, d tiny) {
	result := exec(t, d, "insert 3")
	same(t, []int64{must(result.RowsAffected()), must(result.LastInsertId())}, []int64{3, 3})
	result = exec(t, d, "sets")
	same(t, must(result.RowsAffected()), int64(2+1+3))
	fails(t, errorOf(result.LastInsertId()), "no generated key")
	same(t, sqlError(t, errorOf(d.Exec("select 2 fail"))).VendorCode, 7)
}

func testTransactions(t *testing.T, d tiny) {
	check(t, must(d.Begin()).Rollback())
	same(t, d.call("takeLog"), "AutoCommit=false rollback AutoCommit=true")
	check(t, must(d.BeginTx(background, &sql.TxOptions{Isolation: sql.LevelSerializable, ReadOnly: true})).Commit())
	same(t, d.call("takeLog"), "TransactionIsolation=8 ReadOnly=true AutoCommit=false commit AutoCommit=true ReadOnly=false TransactionIsolation=2")
	fails(t, errorOf(d.BeginTx(background, &sql.TxOptions{Isolation: sql.LevelLinearizable})), "Linearizable is not supported")

	// A transaction's context also ends its statements.
	d.cancelOnceWaiting(t, func(ctx context.Context) error { return errorOf(must(d.BeginTx(ctx, nil)).Exec("wait")) })
	eventually(t, "it is rolled back", func() bool { return d.Stats().InUse == 0 })

	tx := must(d.Begin())
	d.cancelOnceWaiting(t, func(ctx context.Context) error { return errorOf(tx.ExecContext(ctx, "wait")) })
	if errorOf(tx.Exec("insert 1")) == nil || tx.Commit() == nil {
		t.Error("a transaction has gone on after a cancelled statement")
	}
}

func testOverlappingRows(t *testing.T, d tiny) {
	tx := must(d.Begin())
	stmt := must(tx.Prepare("select 500"))
	outer := must(stmt.Query())
	n := 0
	for ; outer.Next(); n++ {
		exec(t, tx, "insert 1")
		if n%100 == 0 {
			same(t, readSet(must(stmt.Query())), numbered(500))
		}
	}
	same(t, n, 500)
	check(t, errors.Join(outer.Err(), tx.Commit()))
}

func testCancel(t *testing.T, d tiny) {
	d.cancelOnceWaiting(t, func(ctx context.Context) error { return errorOf(d.ExecContext(ctx, "wait")) })
	d.awaitWaiters(t, 0)
	same(t, query(t, d, "select 1"), numbered(1))
}

func testCancelTooLate(t *testing.T, d tiny) {
	for _, text := range []string{"select 2 late", "returning 2"} {
		d.cancelOnceWaiting(t, func(ctx context.Context) error {
			result, err := d.ExecContext(ctx, text)
			if err != nil || must(result.RowsAffected()) != 2 {
				t.Errorf("%s has finished, but gives %v, %v", text, result, err)
			}
			return ctx.Err()
		})
	}
}

func testFallbackGetters(t *testing.T, d tiny) {
	const other, decimal = "column 1111 ", "column 3 "
	same(t, query(t, d, other+"null x 1"), [][]any{{nil}, {[]byte("x")}, {[]byte("1")}})
	same(t, query(t, d, decimal+"1E+1 nan 1E+2"), [][]any{{"10"}, {"nan"}, {"100"}})
	rows := must(d.Query(other + "1 x 2"))
	same(t, readSet(rows), [][]any{{"1"}})
	same(t, sqlError(t, rows.Err()).SQLState, "22018")
}

func testAbandon(t *testing.T, d tiny) {
	check(t, d.Ping())
	before := d.counter("connections")
	d.cancelOnceWaiting(t, func(ctx context.Context) error { return errorOf(d.QueryContext(ctx, "stuck")) })
	same(t, query(t, d, "select 1"), numbered(1))
	same(t, d.counter("connections"), before+1)
	same(t, d.counter("open"), 3) // two connections, and the statement
	d.call("proceed")
	eventually(t, "the abandoned connection is closed", func() bool { return d.counter("open") == 1 })

	tx := must(d.Begin())
	d.cancelOnceWaiting(t, func(ctx context.Context) error { return errorOf(tx.ExecContext(ctx, "stuck")) })
	failsWith(t, tx.Commit(), driver.ErrBadConn)
	d.call("proceed")
	eventually(t, "its connection is closed", func() bool { return d.counter("open") == 0 })
	same(t, d.call("takeLog"), "AutoCommit=false rollback AutoCommit=true")
}

func testAbandonConnecting(t *testing.T, d tiny) {
	before := d.counter("connections")
	d.cancelOnceWaiting(t, sql.OpenDB(jdbc.Connector(d.vm, "jdbc:tiny:slow")).PingContext)
	d.call("proceed")
	eventually(t, "it has connected", func() bool { return d.counter("connections") > before })
}

func testLockWaits(t *testing.T, d tiny) {
	const waiters = 4
	tx := must(d.Begin())
	var all sync.WaitGroup
	for range waiters {
		all.Go(func() { same(t, errorOf(d.Exec("wait")), nil) })
	}
	d.awaitWaiters(t, waiters)
	check(t, tx.Commit())
	all.Wait()
}

func testInScope(t *testing.T, d tiny) {
	check(t, d.vm.Do(background, func(ctx context.Context) error { // which has the pool's only thread
		rows := must(d.QueryContext(ctx, "select 1 wait"))
		same(t, rows.Next(), true)
		return rows.Close()
	}))
	same(t, query(t, d, "select 1"), numbered(1))
}

func testLostConnection(t *testing.T, d tiny) {
	for _, use := range []func() error{
		func() error { return errorOf(d.Exec("insert 1")) },
		func() error { return must(d.Begin()).Commit() },
	} {
		check(t, d.Ping())
		d.call("restart")
		check(t, use())
	}
	c := must(d.Conn(background))
	d.call("restart")
	failsWith(t, c.PingContext(background), driver.ErrBadConn)

	// A statement that may have run is not run again.
	c = must(d.Conn(background))
	stmt := must(c.PrepareContext(background, "insert 1"))
	d.call("restart")
	err := errorOf(stmt.Exec())
	same(t, []any{sqlError(t, err).SQLState, errors.Is(err, driver.ErrBadConn)}, []any{"08006", false})
	check(t, errors.Join(stmt.Close(), c.Close(), d.Ping()))
}

func testHandles(t *testing.T, d tiny) {
	exec(t, d, "insert 2")
	query(t, d, "echo ?", time.Now())
	check(t, must(d.Query("sets")).Close())
	check(t, d.Close())
	check(t, d.vm.Collect(background))
	same(t, d.call("reachable"), int64(0))
}

// testBusyVM ends a transaction while the VM refuses calls.
func testBusyVM(t *testing.T, d tiny) {
	d.DB = sql.OpenDB(jdbc.Connector(d.vm, "jdbc:tiny:"))
	defer d.Close()
	tx := must(d.Begin())
	d.call("takeLog")
	ctx, cancel := context.WithCancel(background)
	resume := make(chan struct{})
	block := must(d.vm.Implement(background, "java.lang.Runnable", troupe.Methods{"run": func() { cancel(); <-resume }}))
	failsWith(t, errorOf(block.Call(ctx, "run")), context.Canceled)
	failsWith(t, tx.Commit(), troupe.ErrBusy)
	close(resume)
	eventually(t, "it is closed", func() bool { return d.vm.Abandoned() == 0 && d.counter("open") == 0 })
	same(t, d.call("takeLog"), "rollback AutoCommit=true")
}
