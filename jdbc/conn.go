package jdbc

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe"
)

const (
	// A connection that has been idle for longer than trustedIdle is checked before it is used.
	trustedIdle = time.Second
	// checkSeconds limits such a check.
	checkSeconds = 10
)

// conn is a java.sql.Connection.
type conn struct {
	java       *methods
	connection object

	// See call.go.
	thread, aside context.Context
	endThreads    func()
	runnable      object
	work          func()

	product            product
	hasKeys            bool // the driver has getGeneratedKeys
	hasMultipleResults bool
	// calendar is not nil once the driver has refused java.time's classes.
	calendar object

	last     *call // the latest that had a goroutine
	tx       *tx
	openRows int
	idleFrom time.Time

	bad     atomic.Bool
	suspect atomic.Bool // something has failed since the last check
}

var _ interface {
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

func (c *conn) open(url string, settings map[string]string) error {
	j := c.java
	properties, err := j.newProperties(noCancel)
	if err != nil {
		return err
	}
	defer properties.Release()
	for name, value := range settings {
		if _, err := j.setProperty(noCancel, properties, name, value); err != nil {
			return err
		}
	}
	if c.connection, err = j.getConnection(noCancel, url, properties); err != nil {
		return err
	}
	// database/sql expects this, and a URL or a property may have turned it off.
	if _, err := j.setAutoCommit(noCancel, c.connection, true); err != nil {
		return err
	}
	database, err := j.getDatabaseMetaData(noCancel, c.connection)
	if err != nil {
		return err
	}
	defer database.Release()
	// A driver that cannot answer does not have the feature.
	c.hasKeys, _ = j.supportsGetGeneratedKeys(noCancel, database)
	c.hasMultipleResults, _ = j.supportsMultipleResultSets(noCancel, database)
	return c.adaptToProduct(database, url, settings)
}

// JavaObject returns the java.sql.Connection, for sql.Conn.Raw.
func (c *conn) JavaObject() *troupe.Object { return c.connection }

func (c *conn) Close() error { return c.cleanUp(c.close) }

func (c *conn) close() error {
	defer c.endThreads()
	if c.connection == nil {
		return nil
	}
	// With a transaction open, some drivers would commit it, and others refuse to close.
	if auto, err := c.java.getAutoCommit(noCancel, c.connection); err == nil && !auto {
		_, _ = c.java.rollback(noCancel, c.connection) // closing reports what is still wrong
	}
	c.calendar.Release()
	return c.dispose(c.connection)
}

// dispose closes a JDBC object, which may be nil, and releases its handle.
func (c *conn) dispose(o object) error {
	if o == nil {
		return nil
	}
	defer o.Release()
	return errorOf(c.java.close(noCancel, o))
}

// update runs SQL that has no parameters and no rows.
func (c *conn) update(sql string) error {
	statement, err := c.java.createStatement(noCancel, c.connection)
	if err != nil {
		return err
	}
	return cmp.Or(errorOf(c.java.executeUpdate(noCancel, statement, sql)), c.dispose(statement))
}

func (c *conn) Ping(ctx context.Context) error {
	return c.do(ctx, func(*call) error {
		if !c.check() {
			return driver.ErrBadConn
		}
		return nil
	})
}

// check asks the driver whether the connection works, and marks it bad if not.
func (c *conn) check() bool {
	c.suspect.Store(false)
	valid, err := c.java.isValid(noCancel, c.connection, checkSeconds)
	if threw(err) { // drivers from before JDBC 4 lack that method
		closed, err := c.java.isClosed(noCancel, c.connection)
		valid = err == nil && !closed
	}
	if !valid {
		c.bad.Store(true)
	}
	return valid
}

// retryIfLost is for the error of work that has changed nothing in the database.
// If the connection is to blame, it tells database/sql to try another.
func (c *conn) retryIfLost(err error) error {
	if err != nil && !c.check() {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, c.java.asError(err))
	}
	return err
}

// IsValid is called as the connection goes back to the pool.
func (c *conn) IsValid() bool {
	c.idleFrom = time.Now()
	return !c.bad.Load()
}

// ResetSession is called as it comes out again. Transactions undo their own settings, so there is nothing to reset.
func (c *conn) ResetSession(ctx context.Context) error {
	if c.suspect.Load() || time.Since(c.idleFrom) > trustedIdle {
		_ = c.Ping(ctx) // a failure marks the connection, unless it is only the context's
	}
	if c.bad.Load() {
		return driver.ErrBadConn
	}
	return nil
}
