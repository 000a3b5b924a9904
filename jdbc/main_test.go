package jdbc_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/jitfault/faulttest"
	"github.com/troupe-vm/troupe/jdbc"
)

func TestMain(m *testing.M) { os.Exit(faulttest.Main(m)) }

var background = context.Background()

func newVM(t testing.TB, options ...troupe.Option) *troupe.VM {
	t.Helper()
	faulttest.Watch(t)
	vm, err := troupe.New(t.Context(), options...)
	check(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(background, time.Minute)
		defer cancel()
		check(t, vm.Close(ctx))
	})
	return vm
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func same(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
}

func failsWith(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func fails(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func sqlError(t testing.TB, err error) jdbc.Error {
	t.Helper()
	e, ok := errors.AsType[*jdbc.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *jdbc.Error", err)
	}
	return *e
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// readSet reads the rest of a result set.
func readSet(rows *sql.Rows) (all [][]any) {
	for rows.Next() {
		row := make([]any, len(must(rows.Columns())))
		pointers := make([]any, len(row))
		for i := range row {
			pointers[i] = &row[i]
		}
		if err := rows.Scan(pointers...); err != nil {
			panic(err)
		}
		all = append(all, row)
	}
	return all
}

// runner is a DB, a Conn or a Tx.
type runner interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func query(t testing.TB, db runner, text string, args ...any) [][]any {
	t.Helper()
	rows, err := db.QueryContext(background, text, args...)
	check(t, err)
	all := readSet(rows)
	check(t, errors.Join(rows.Err(), rows.Close()))
	return all
}

func exec(t testing.TB, db runner, text string, args ...any) sql.Result {
	t.Helper()
	result, err := db.ExecContext(background, text, args...)
	check(t, err)
	return result
}
