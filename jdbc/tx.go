package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
)

// tx is a transaction: a time for which the connection does not commit by itself.
type tx struct {
	c   *conn
	ctx context.Context
	// undo restores the connection's settings.
	undo []func() error
	// onlyQueries says that the transaction is read-only, and that the driver does not enforce that.
	onlyQueries bool
	// aborted says that a statement has been cancelled. What that does to a transaction depends on the
	// database, and SQLite rolls it back and then commits each later statement. So nothing more may run.
	aborted atomic.Bool
}

var (
	errAborted  = &Error{SQLState: "25000", Message: "a statement was cancelled, so the transaction can only be rolled back"}
	errReadOnly = &Error{SQLState: "25006", Message: "a read-only transaction can run only queries"}
)

// isolationLevels has the constants of java.sql.Connection.
var isolationLevels = map[sql.IsolationLevel]int32{
	sql.LevelReadUncommitted: 1, sql.LevelReadCommitted: 2, sql.LevelRepeatableRead: 4, sql.LevelSerializable: 8,
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(noCancel, driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if c.tx != nil {
		return nil, errors.New("jdbc: the connection is already in a transaction")
	}
	asked := sql.IsolationLevel(options.Isolation)
	level := isolationLevels[asked]
	if asked == sql.LevelSnapshot && c.product == h2 {
		level = h2Snapshot
	}
	if level == 0 && asked != sql.LevelDefault {
		return nil, fmt.Errorf("jdbc: the isolation level %v is not supported", asked)
	}
	t := &tx{c: c, ctx: ctx}
	err := c.do(ctx, func(*call) error {
		err := c.retryIfLost(t.begin(level, options.ReadOnly))
		if err != nil {
			t.restore()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.tx = t
	return t, nil
}

func (t *tx) begin(level int32, readOnly bool) error {
	c, j := t.c, t.c.java
	if level != 0 {
		before, err := j.getTransactionIsolation(noCancel, c.connection)
		if err == nil {
			err = change(t, j.setTransactionIsolation, before, level)
		}
		if err != nil {
			return err
		}
	}
	isReadOnly := func() bool {
		is, _ := j.isReadOnly(noCancel, c.connection)
		return is
	}
	if readOnly && !isReadOnly() {
		// To JDBC this is only a hint. H2 ignores it, and SQLite refuses it.
		t.onlyQueries = change(t, j.setReadOnly, false, true) != nil || !isReadOnly()
	}
	return change(t, j.setAutoCommit, true, false)
}

// change changes a setting of the connection until the transaction ends.
func change[T any](t *tx, set func2[object, T, void], from, to T) error {
	_, err := set(noCancel, t.c.connection, to)
	if err == nil {
		t.undo = append(t.undo, func() error { return errorOf(set(noCancel, t.c.connection, from)) })
	}
	return err
}

func (t *tx) restore() {
	for i := len(t.undo) - 1; i >= 0; i-- {
		if t.undo[i]() != nil {
			t.c.bad.Store(true)
		}
	}
}

// Commit cannot be cancelled, since the caller would not know the outcome.
func (t *tx) Commit() error {
	c := t.c
	refusal := c.awaitTurn(noCancel)
	if refusal != nil {
		return cmp.Or(refusal, t.Rollback())
	}
	c.tx = nil
	err := c.onThread(func() error {
		if _, err := c.java.commit(noCancel, c.connection); err != nil {
			_ = t.rollBack() // the transaction may still be open
			return err
		}
		t.restore()
		return nil
	})
	if isRefusal(err) {
		_ = t.Rollback()
	}
	return err
}

func (t *tx) Rollback() error {
	t.c.tx = nil
	return t.c.cleanUp(t.rollBack)
}

func (t *tx) rollBack() error {
	c := t.c
	_, err := c.java.rollback(noCancel, c.connection)
	// SQLite may have rolled back by itself, and its driver then needs a transaction to end.
	if err != nil && c.product == sqlite && c.update("BEGIN") == nil {
		_, err = c.java.rollback(noCancel, c.connection)
	}
	if err != nil {
		c.bad.Store(true) // turning auto-commit back on would commit
		return err
	}
	t.restore()
	return nil
}
