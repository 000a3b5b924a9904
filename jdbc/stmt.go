package jdbc

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
)

// stmt is SQL that has been prepared on a connection.
//
// Running a java.sql.Statement closes its earlier rows, which database/sql does not expect. So each run
// borrows the statement until its rows are closed, and a run that finds it gone prepares another.
type stmt struct {
	c   *conn
	sql string
	outline

	idle   *prepared
	closed bool
}

var _ interface {
	driver.StmtExecContext
	driver.StmtQueryContext
} = (*stmt)(nil)

// prepared is a java.sql.PreparedStatement, or a plain Statement for a script of SQLite's.
type prepared struct {
	statement  object
	parameters object // its ParameterMetaData, or nil
	inputs     int32  // -1 if the driver cannot tell
	withKeys   bool
	cancelled  bool
}

var errScript = errors.New("jdbc: SQLite's driver runs several statements only in an Exec with no arguments")

func (c *conn) Prepare(sql string) (driver.Stmt, error) { return c.PrepareContext(noCancel, sql) }

func (c *conn) newStmt(sql string) *stmt {
	s := &stmt{c: c, sql: sql, outline: outlineOf(sql, c.product)}
	if s.inserts && c.product == sqlite {
		s.sql = fromFirstWord(sql)
	}
	return s
}

func (c *conn) PrepareContext(ctx context.Context, sql string) (driver.Stmt, error) {
	s := c.newStmt(sql)
	err := c.do(ctx, func(*call) (err error) {
		s.idle, err = s.borrow(s.wantsKeys())
		return c.retryIfLost(err)
	})
	if err != nil {
		_ = s.Close() // an abandoned call may yet prepare it
		return nil, err
	}
	return s, nil
}

// once returns a statement that is prepared and closed as part of its only run, which saves two hand-offs.
func (c *conn) once(sql string) *stmt {
	s := c.newStmt(sql)
	s.closed = true
	return s
}

func (c *conn) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	return c.once(sql).ExecContext(ctx, args)
}

func (c *conn) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	return c.once(sql).QueryContext(ctx, args)
}

// isSQLiteScript reports whether a PreparedStatement would silently run only the first statement.
func (s *stmt) isSQLiteScript() bool { return s.script && s.c.product == sqlite }

// wantsKeys is false for most SQL, since asking for keys makes some drivers return every row that it changes.
func (s *stmt) wantsKeys() bool { return s.inserts && s.c.hasKeys }

func (s *stmt) borrow(withKeys bool) (p *prepared, err error) {
	const returnGeneratedKeys = 1
	c, j := s.c, s.c.java
	if p, s.idle = s.idle, nil; p != nil {
		if p.withKeys == withKeys {
			return p, nil
		}
		if err := c.discard(p); err != nil {
			return nil, err
		}
	}
	p = &prepared{withKeys: withKeys, inputs: -1}
	switch {
	case s.isSQLiteScript():
		p.statement, err = j.createStatement(noCancel, c.connection)
	case withKeys:
		p.statement, err = j.prepareWithKeys(noCancel, c.connection, s.sql, returnGeneratedKeys)
	default:
		p.statement, err = j.prepareStatement(noCancel, c.connection, s.sql)
	}
	if err != nil {
		return nil, err
	}
	if !s.isSQLiteScript() {
		p.parameters, _ = j.getParameterMetaData(noCancel, p.statement) // not every driver has it
	}
	if p.parameters != nil {
		if n, err := j.getParameterCount(noCancel, p.parameters); err == nil {
			p.inputs = n
		}
	}
	return p, nil
}

// giveBack ends a run. After a failure it closes the statement, as some drivers will have.
func (s *stmt) giveBack(p *prepared, failed bool) error {
	if p == nil {
		return nil
	}
	if failed || p.cancelled || s.closed || s.idle != nil || s.isSQLiteScript() ||
		errorOf(s.c.java.clearParameters(noCancel, p.statement)) != nil {
		return s.c.discard(p)
	}
	s.idle = p
	return nil
}

func (c *conn) discard(p *prepared) error {
	p.parameters.Release()
	err := c.dispose(p.statement)
	if p.cancelled && c.forgetCancel() != nil {
		c.bad.Store(true)
	}
	return err
}

// NumInput leaves the check to bind.
func (s *stmt) NumInput() int { return -1 }

func (s *stmt) Close() error {
	return s.c.cleanUp(func() error {
		p := s.idle
		s.idle, s.closed = nil, true
		return s.giveBack(p, false)
	})
}

// Exec and Query are required, but database/sql calls only the forms that have a context.

func (s *stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }

func (s *stmt) Query([]driver.Value) (driver.Rows, error) { return nil, errors.ErrUnsupported }

// run borrows a statement, binds its arguments, and passes it to use. Unless that fails, the caller gives it back.
func (s *stmt) run(ctx context.Context, withKeys bool, args []driver.NamedValue, use func(*call, *prepared) error) error {
	c := s.c
	if c.tx != nil && c.tx.onlyQueries && !s.query {
		return errReadOnly
	}
	for i, arg := range args {
		if b, ok := arg.Value.([]byte); ok && c.mayAbandon(ctx) {
			args[i].Value = bytes.Clone(b) // the call may outlive the caller's right to it
		}
	}
	return c.do(ctx, func(k *call) error {
		p, err := s.borrow(withKeys)
		if err == nil {
			err = c.bind(p, args)
		}
		if err = c.retryIfLost(err); err == nil {
			err = use(k, p)
		}
		if err != nil {
			_ = s.giveBack(p, true) // the first error is the cause
		}
		return err
	})
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if s.isSQLiteScript() && len(args) > 0 {
		return nil, errScript
	}
	r := &result{keyErr: errNoKey}
	err := s.run(ctx, s.wantsKeys(), args, func(k *call, p *prepared) error {
		if err := k.using(p, func() error { return s.exec(k, p, r) }); err != nil {
			return err
		}
		if s.giveBack(p, false) != nil {
			s.c.suspect.Store(true) // the statement has taken effect, so this is not its error
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// exec goes through every result, since a later one may be an error.
func (s *stmt) exec(k *call, p *prepared, r *result) error {
	c, j := s.c, s.c.java
	if s.isSQLiteScript() {
		n, err := j.executeUpdate(noCancel, p.statement, s.sql)
		r.affected = int64(n)
		return err
	}
	hasRows, err := j.execute(noCancel, p.statement)
	for first := true; err == nil; first = false {
		var n int64
		if n, err = s.countResult(k, p, hasRows); err != nil || n == noMoreResults {
			break
		}
		r.affected, r.uncounted = r.affected+n, r.uncounted || n < 0
		if first && p.withKeys && n != 0 && !s.hasStaleKey(n) {
			r.key, r.keyErr = c.lastKey(p)
		}
		if !c.hasMultipleResults {
			break
		}
		hasRows, err = j.getMoreResults(noCancel, p.statement)
	}
	return err
}

// noMoreResults is the update count after the last result.
const noMoreResults = -1

// countResult returns how many rows the current result has, or has changed.
func (s *stmt) countResult(k *call, p *prepared, hasRows bool) (n int64, err error) {
	c := s.c
	if !hasRows {
		count, err := c.java.getUpdateCount(noCancel, p.statement)
		return int64(count), err
	}
	results, err := c.java.getResultSet(noCancel, p.statement)
	if err != nil {
		return 0, err
	}
	for more := true; err == nil && more; {
		if more, err = c.java.next(noCancel, results); more {
			// A statement that writes may have committed already, so only the driver can say that it has stopped.
			if n++; s.query {
				err = k.cancelled()
			}
		}
	}
	return n, cmp.Or(err, c.dispose(results))
}

var errNoKey = errors.New("jdbc: the driver reports no generated key for the statement")

func (c *conn) lastKey(p *prepared) (_ int64, err error) {
	j := c.java
	defer func() { err = j.asError(err) }()
	keys, err := j.getGeneratedKeys(noCancel, p.statement)
	if err != nil || keys == nil {
		return 0, cmp.Or(err, errNoKey)
	}
	defer func() { err = cmp.Or(err, c.dispose(keys)) }()
	var last *string
	for column := int32(0); ; {
		more, err := j.next(noCancel, keys)
		if err == nil && more && column == 0 {
			column, err = c.keyColumn(keys)
		}
		if err == nil && more {
			last, err = j.getString(noCancel, keys, column)
		}
		if err != nil {
			return 0, err
		} else if !more {
			break
		}
	}
	if last == nil {
		return 0, errNoKey
	}
	key, err := strconv.ParseInt(*last, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("jdbc: the generated key %q is not an int64", *last)
	}
	return key, nil
}

// keyColumn chooses among the generated keys, where some drivers put every column that has a default, or the whole row.
func (c *conn) keyColumn(keys object) (int32, error) {
	meta, err := c.java.getMetaData(noCancel, keys)
	if err != nil {
		return 0, err
	}
	defer meta.Release()
	count, err := c.java.getColumnCount(noCancel, meta)
	if err != nil || count == 1 {
		return 1, err
	}
	for column := int32(1); column <= count; column++ {
		if is, err := c.java.isAutoIncrement(noCancel, meta, column); is || err != nil {
			return column, err
		}
	}
	return 0, errNoKey
}

type result struct {
	affected  int64
	uncounted bool
	key       int64
	keyErr    error
}

func (r *result) LastInsertId() (int64, error) { return r.key, r.keyErr }

func (r *result) RowsAffected() (int64, error) {
	if r.uncounted {
		return 0, errors.New("jdbc: the driver has not counted the rows")
	}
	return r.affected, nil
}
