package sharedcache

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"time"
)

// The log has two generations. When the young one is full it replaces the old one. A record that is used
// from the old one is added to the young one again, so only the records that nobody uses are lost.
const (
	youngSuffix = ".records"
	oldSuffix   = ".old-records"

	// Records are written in batches, by a goroutine of their own.
	batchTime = 100 * time.Millisecond
	// Each generation may have a quarter of the cache.
	logShare = 4
	// maxVersions is how many records Find yields for one key.
	maxVersions = 8
)

// Kind says what a record holds.
type Kind uint8

// The kinds.
const (
	Class Kind = iota
	Code
	Run
	kindCount
)

type records struct {
	young, old *logFile // for reading; nil if there was none

	mu      sync.Mutex
	waiting []record
	used    [kindCount]int
	added   [kindCount]int
	timer   *time.Timer

	writing sync.Mutex
	closed  bool
}

func (c *Cache) openRecords() {
	openLog := func(suffix string) *logFile {
		file, _, err := c.openFile(c.stamp+suffix, os.O_RDONLY)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				c.Explain("%v", err)
			}
			return nil
		}
		return &logFile{File: file, onlyRead: true}
	}
	c.records.young, c.records.old = openLog(youngSuffix), openLog(oldSuffix)
}

// Entry is a record that has been found.
type Entry struct {
	Data    []byte // good until Find goes on
	key     Key
	kind    Kind
	old     bool
	archive *archive // nil if it is from the folder
}

// keyInFolder gives each program its own code. Another's would be correct too, but tuned for the wrong profile.
// An archive's code serves whichever program it is given to, since a training run often has a main class of its own.
func (c *Cache) keyInFolder(kind Kind, key Key) Key {
	if kind == Class {
		return key
	}
	return key.mix(c.program)
}

// Find yields the newest records that have a key, newest first. The folder's count as newer than an archive's.
func (c *Cache) Find(kind Kind, key Key) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var seen []uint32
		search := func(log *logFile, stored Key, from *archive) (more bool) {
			for r := range log.find(stored) {
				sum := checksum(0, r.data)
				if slices.Contains(seen, sum) {
					continue
				}
				seen = append(seen, sum)
				if !yield(Entry{r.data, key, kind, log == c.records.old, from}) || len(seen) == maxVersions {
					return false
				}
			}
			return true
		}
		inFolder := c.keyInFolder(kind, key)
		more := search(c.records.young, inFolder, nil) && search(c.records.old, inFolder, nil)
		for _, a := range c.archives {
			more = more && search(&a.records, key.mix(a.salt), a)
		}
	}
}

// Has reports whether Find would probably return something, at less cost.
func (c *Cache) Has(kind Kind, key Key) bool {
	inArchive := func(a *archive) bool { return a.records.has(key.mix(a.salt)) }
	inFolder := c.keyInFolder(kind, key)
	return slices.ContainsFunc(c.archives, inArchive) || c.records.young.has(inFolder) || c.records.old.has(inFolder)
}

// Use counts a hit. It keeps the entry from being dropped with the old generation, or left out of a new archive.
func (c *Cache) Use(e Entry) {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.records.used[e.kind]++
	if e.archive != nil {
		e.archive.used[e.kind]++
	}
	if e.old || c.training != nil {
		c.queue(record{e.key, e.kind, slices.Clone(e.Data)})
	}
}

// Add queues a record to be written. It never waits for the disk.
func (c *Cache) Add(kind Kind, key Key, data []byte) {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	c.records.added[kind]++
	c.queue(record{key, kind, data})
}

// Added returns how many records of a kind this VM has added.
func (c *Cache) Added(kind Kind) int {
	c.records.mu.Lock()
	defer c.records.mu.Unlock()
	return c.records.added[kind]
}

func (c *Cache) queue(r record) {
	const maxWaiting = 1 << 14 // the disk has stalled
	if c.training != nil {
		c.training.keep(r, c.options.Limit)
	} else if s := &c.records; !c.ReadOnly() && len(s.waiting) < maxWaiting && len(r.data) <= maxRecordSize {
		r.key = c.keyInFolder(r.kind, r.key)
		s.waiting = append(s.waiting, r)
		if s.timer == nil {
			s.timer = time.AfterFunc(batchTime, func() { c.flush(false) })
		}
	}
}

func (c *Cache) flush(last bool) {
	s := &c.records
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	batch := s.waiting
	if s.timer != nil {
		s.timer.Stop()
	}
	s.waiting, s.timer = nil, nil
	s.mu.Unlock()
	if len(batch) > 0 && !s.closed {
		if err := c.write(batch); err != nil {
			c.Explain("%d records are not stored: %v", len(batch), err)
		}
	}
	s.closed = s.closed || last
}

func (c *Cache) write(batch []record) error {
	size, most := int64(0), min(c.options.Limit/logShare, maxLogSize)
	for _, r := range batch {
		size += r.size()
	}
	if tableSize+size > most {
		return errFull
	}
	for {
		file, info, err := c.openFile(c.stamp+youngSuffix, os.O_RDWR|os.O_CREATE)
		if err != nil {
			return err
		}
		// Other files are evicted when a log is created, and each time that it has grown by a step.
		step := min(most/4, 1<<20)
		if info.Size() == 0 || (info.Size()+size)/step > info.Size()/step {
			c.trim(size+step, c.stamp+youngSuffix)
		}
		if err = (&logFile{File: file}).append(batch, most); errors.Is(err, errFull) {
			if err = c.folder.Rename(c.stamp+youngSuffix, c.stamp+oldSuffix); err == nil {
				_ = file.Close() // nothing has been written
				continue
			}
		}
		return errors.Join(err, file.Close())
	}
}

func (c *Cache) closeRecords() {
	flushed := make(chan struct{})
	go func() {
		c.flush(true)
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-time.After(batchTime): // the disk is busy, and the records are not worth the wait
	}
	s := &c.records
	for _, log := range [...]*logFile{s.young, s.old} {
		if log != nil {
			_ = log.Close() // it was only read
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range c.archives {
		c.Explain("from %s: %d verified classes, %d compiled methods", a.name, a.used[Class], a.used[Code])
	}
	c.Explain("verified classes: %d used, %d new; compiled methods: %d used, %d new", s.used[Class], s.added[Class], s.used[Code], s.added[Code])
}
