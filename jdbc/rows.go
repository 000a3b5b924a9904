package jdbc

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe"
)

// Rows cross in batches. While the caller scans one batch, a fetch has Java fill the next. Scanning is
// often the slower of the two, so the fetch of a large batch goes on to decode its rows until the caller wants them.
//
// The first batches are small, since the caller may want only one row. A caller that has waited for
// firstPoll takes the rows that the batch has so far, so a row that is slow to come holds up no earlier one.
// If Java throws, the rows before that are taken in the same way, and the error comes after them.

const (
	// A batch ends with the row that brings it to its size, in bytes.
	firstBatch, largestBatch = 1 << 10, 1 << 20
	firstPoll, slowestPoll   = 2 * time.Millisecond, 50 * time.Millisecond
	// mostDecoded is how many values a fetch may decode.
	mostDecoded = 1 << 16
)

// rows is the results of one run of a statement.
type rows struct {
	s   *stmt
	p   *prepared
	ctx context.Context

	set *resultSet
	// following is the set after that, once advanced. It is nil if there is none.
	following *resultSet
	advanced  bool

	decoder decoder
	batch   batch // the rows that are left of it
	// buffers takes the largest batches by turns, so that a long result makes less work for Go's collector.
	buffers [2]buffer
	fetch   *fetch // nil unless one has been started and not collected
	size    int32  // of the last batch
	end     error  // what comes after the batch, unless that is more rows
	told    bool   // Next has returned end
}

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
	driver.RowsNextResultSet
} = (*rows)(nil)

// resultSet is a java.sql.ResultSet, and the Java object that makes its batches.
type resultSet struct {
	results, batcher object
	columns          []column
}

// buffer is room for a batch.
type buffer batch

// fetch is the call that makes one batch.
type fetch struct {
	*call
	batch  batch
	more   bool
	wanted atomic.Bool // the caller is waiting for the batch
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	if s.isSQLiteScript() {
		return nil, errScript
	}
	c, r := s.c, &rows{s: s, ctx: ctx, set: &resultSet{}}
	err := s.run(ctx, false, args, func(k *call, p *prepared) error {
		return k.using(p, func() error {
			hasRows, err := c.java.execute(noCancel, p.statement)
			if err == nil {
				r.following, err = c.findResultSet(p, hasRows)
			}
			if err == nil {
				r.p = p
			}
			return err
		})
	})
	if err != nil {
		_ = c.cleanUp(r.release) // an abandoned call may yet succeed
		return nil, err
	}
	c.openRows++
	r.advanced, r.end = true, io.EOF
	if r.following != nil {
		r.enterFollowing()
	}
	return r, nil
}

// findResultSet passes over update counts. It returns nil if there is nothing else.
func (c *conn) findResultSet(p *prepared, hasRows bool) (*resultSet, error) {
	j := c.java
	for !hasRows {
		count, err := j.getUpdateCount(noCancel, p.statement)
		if err != nil || count == noMoreResults || !c.hasMultipleResults {
			return nil, err
		}
		if hasRows, err = j.getMoreResults(noCancel, p.statement); err != nil {
			return nil, err
		}
	}
	results, err := j.getResultSet(noCancel, p.statement)
	if err != nil {
		return nil, err
	}
	set := &resultSet{results: results}
	if set.columns, err = c.describe(results); err == nil {
		getters, fallbacks := make([]int32, len(set.columns)), make([]int32, len(set.columns))
		for i, col := range set.columns {
			getters[i], fallbacks[i] = int32(col.getter), int32(col.fallback)
		}
		set.batcher, err = j.newBatch(noCancel, results, getters, fallbacks)
	}
	if err != nil {
		return nil, cmp.Or(err, c.closeSet(set))
	}
	return set, nil
}

func (c *conn) closeSet(set *resultSet) error {
	if set == nil {
		return nil
	}
	results := set.results
	set.results = nil
	set.batcher.Release()
	return c.dispose(results)
}

func (r *rows) enterFollowing() {
	r.set, r.following, r.advanced = r.following, nil, !r.s.c.hasMultipleResults
	r.batch, r.size, r.end, r.told = batch{}, 0, nil, false
}

func (r *rows) Next(row []driver.Value) error {
	for !r.batch.hasRows() {
		if r.end != nil {
			if r.end == io.EOF { //nolint:errorlint // an exception that wraps it is not the end
				r.end = cmp.Or(r.advance(), io.EOF)
			}
			r.told = true
			return r.end
		}
		r.end = r.nextBatch()
	}
	r.batch.next(&r.decoder, r.set.columns, row)
	return nil
}

// nextBatch replaces the batch, and returns what comes after it.
func (r *rows) nextBatch() (err error) {
	if r.fetch == nil {
		if err := r.startFetch(); err != nil {
			return err
		}
	}
	f := r.fetch
	f.wanted.Store(true)
	for delay := firstPoll; !f.isSettled(); delay = min(2*delay, slowestPoll) {
		select {
		case <-f.settled:
		case <-time.After(delay):
			if f.cancelled() != nil {
				continue // the other thread may be held up in Statement.cancel
			}
			if r.batch.encoded, err = r.s.c.java.take(r.s.c.aside, r.set.batcher); err != nil || r.batch.hasRows() {
				return err
			}
		}
	}
	if r.fetch = nil; f.abandoned {
		return f.err
	}
	r.batch = f.batch
	if f.err != nil || !f.more {
		return cmp.Or(f.err, io.EOF)
	}
	// Other rows on the connection may be in the middle of a slow fetch, which these should not wait for.
	if r.s.c.last.isSettled() {
		return r.startFetch()
	}
	return nil
}

func (r *rows) startFetch() error {
	c, j := r.s.c, r.s.c.java
	if err := c.awaitTurn(r.ctx); err != nil {
		return err
	}
	r.size = min(max(4*r.size, firstBatch), largestBatch)
	f, batcher, columns, size := new(fetch), r.set.batcher, r.set.columns, r.size
	hurry := func() { _, _ = j.stop(c.aside, batcher) } // it fails only if the rows have been closed
	r.fetch = f
	var room buffer
	if size == largestBatch {
		if room = r.buffers[0]; room.encoded == nil {
			room = buffer{make([]driver.Value, mostDecoded), make([]byte, largestBatch+largestBatch/8)}
		}
		r.buffers = [...]buffer{r.buffers[1], room}
	}
	f.call = c.start(r.ctx, hurry, func(k *call) error {
		failure := k.using(r.p, func() (err error) {
			f.more, err = j.fill(noCancel, batcher, size)
			return err
		})
		var err error
		// The room keeps what is decoded into it, so that must not be a large object.
		if f.batch.encoded, err = j.takeAll(batcher, room.encoded); len(f.batch.encoded) <= len(room.encoded) {
			f.batch.decodeAhead(columns, room.decoded, &f.wanted)
		}
		return cmp.Or(failure, err)
	})
	return nil
}

// takeAll returns a batch's rows, in the buffer if there is one and they fit.
func (j *methods) takeAll(batcher object, buffer []byte) ([]byte, error) {
	if buffer != nil {
		if n, err := j.takeInto(noCancel, batcher, troupe.Lend(buffer)); n > 0 || err != nil {
			return buffer[:n], err
		}
	}
	return j.take(noCancel, batcher)
}

// endFetch stops a fetch whose rows are not wanted. It returns the error that the next row would have been.
func (r *rows) endFetch(closing bool) error {
	c, f := r.s.c, r.fetch
	if f == nil {
		return nil
	}
	r.fetch = nil
	f.askToHurry()
	// The row that Java is waiting for may never come. But cancelling could undo a write, or stop other statements.
	if closing && r.s.query && c.tx == nil && c.openRows == 1 && !f.isSettled() {
		go f.interrupt()
	}
	<-f.settled
	if f.abandoned || f.interrupted || f.batch.hasRows() {
		return nil
	}
	return f.err
}

// advance closes the current set and finds the following one.
func (r *rows) advance() error {
	if r.advanced {
		return nil
	}
	c := r.s.c
	r.advanced = true
	return c.do(r.ctx, func(k *call) error {
		return k.using(r.p, func() error {
			if err := c.closeSet(r.set); err != nil {
				return err
			}
			hasRows, err := c.java.getMoreResults(noCancel, r.p.statement)
			if err == nil {
				r.following, err = c.findResultSet(r.p, hasRows)
			}
			return err
		})
	})
}

// HasNextResultSet is called only once Next has returned io.EOF.
func (r *rows) HasNextResultSet() bool { return r.following != nil }

func (r *rows) NextResultSet() error {
	_ = r.endFetch(false) // the caller has passed over those rows
	r.told = true
	if err := r.advance(); err != nil {
		return err
	}
	if r.following == nil {
		return io.EOF
	}
	r.enterFollowing()
	return nil
}

// Close returns an error that comes straight after the last row that was read. With QueryRow and
// INSERT ... RETURNING, that is the only sign that the commit has failed.
func (r *rows) Close() error {
	c := r.s.c
	r.end = cmp.Or(r.endFetch(true), r.end)
	unread := r.end
	if r.told || r.batch.hasRows() || !threw(unread) {
		unread = nil
	}
	c.openRows--
	return cmp.Or(unread, c.cleanUp(r.release))
}

func (r *rows) release() error {
	c := r.s.c
	err := cmp.Or(c.closeSet(r.set), c.closeSet(r.following))
	// Closing the statement is the only way to free results that were never reached.
	failed := err != nil || threw(r.end) || !r.advanced || r.following != nil
	return cmp.Or(err, r.s.giveBack(r.p, failed))
}
