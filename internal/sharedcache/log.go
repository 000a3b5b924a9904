package sharedcache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// logFile is an append-only hash table in a file. It starts with the offset of each bucket's newest
// record, and each record holds the offset of the one before it in that bucket:
//
//	buckets: [ 0 | 65700 | 0 | ... ]    65536: {previous 0, key A}    65700: {previous 65536, key B}
//
// A writer locks the file, appends its records, and only then updates the buckets. So readers
// take no lock, and a writer that is killed leaves only bytes that nothing points to.
type logFile struct {
	*os.File
	archived *io.SectionReader // stands for the File of a log within an archive, which is only read

	// A reader that looks up many keys takes a copy of the buckets. It then misses what is added later.
	onlyRead bool
	lookups  atomic.Int64
	table    atomic.Pointer[[tableSize]byte]
}

func (l *logFile) readAt(into []byte, offset int64) bool {
	var from io.ReaderAt = l.File
	if l.archived != nil {
		from = l.archived
	}
	_, err := from.ReadAt(into, offset)
	return err == nil
}

const (
	buckets   = 1 << 14
	tableSize = buckets * 4

	lookupsForTable = 256
	maxRecordSize   = 4 << 20
	maxLogSize      = 1 << 31

	// A record's header.
	previousAt = 0
	checksumAt = 4 // of all that follows
	lengthAt   = 8
	kindAt     = 12
	keyAt      = 13
	headerSize = keyAt + len(Key{})
)

var (
	errFull = errors.New("the cache is too small")
	errBusy = errors.New("another VM is writing")
	order   = binary.LittleEndian
)

func checksum(seed uint32, data []byte) uint32 {
	return crc32.Update(seed, crc32.IEEETable, data)
}

type record struct {
	key  Key
	kind Kind
	data []byte
}

func (r record) size() int64 { return int64(headerSize + len(r.data)) }

func (r record) appendTo(to []byte, previous uint32) []byte {
	start := len(to)
	to = order.AppendUint32(order.AppendUint32(order.AppendUint32(to, previous), 0), uint32(len(r.data)))
	to = append(append(append(to, byte(r.kind)), r.key[:]...), r.data...)
	order.PutUint32(to[start+checksumAt:], checksum(0, to[start+lengthAt:]))
	return to
}

func bucketOf(key Key) int64 { return int64(order.Uint32(key[:])%buckets) * 4 }

func (l *logFile) newestIn(bucket int64) uint32 {
	if l == nil {
		return 0
	}
	if l.lookups.Add(1) == lookupsForTable && l.onlyRead {
		if table := new([tableSize]byte); l.readAt(table[:], 0) {
			l.table.Store(table)
		}
	}
	if table := l.table.Load(); table != nil {
		return order.Uint32(table[bucket:])
	}
	var word [4]byte
	if !l.readAt(word[:], bucket) {
		return 0
	}
	return order.Uint32(word[:])
}

type header [headerSize]byte

func (h *header) key() Key { return Key(h[keyAt:]) }

// chain yields the records of a bucket with their offsets. It requires the offsets to decrease, so damage cannot make it loop.
func (l *logFile) chain(bucket int64) iter.Seq2[int64, *header] {
	return func(yield func(int64, *header) bool) {
		var h header
		for at, before := int64(l.newestIn(bucket)), int64(maxLogSize); at >= tableSize && at < before; at, before = int64(order.Uint32(h[previousAt:])), at {
			if !l.readAt(h[:], at) || !yield(at, &h) {
				return
			}
		}
	}
}

func (l *logFile) has(key Key) bool {
	for _, h := range l.chain(bucketOf(key)) {
		if h.key() == key {
			return true
		}
	}
	return false
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// find yields the records that have a key and a valid checksum, newest first. Each one's data is good until the next.
func (l *logFile) find(key Key) iter.Seq[record] {
	return func(yield func(record) bool) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for at, h := range l.chain(bucketOf(key)) {
			if h.key() != key {
				continue
			}
			if r, ok := l.read(at, h, buffer); ok && !yield(r) {
				return
			}
		}
	}
}

// read returns the record at an offset, and whether its checksum is valid.
func (l *logFile) read(at int64, h *header, buffer *[]byte) (record, bool) {
	length := order.Uint32(h[lengthAt:])
	if length > maxRecordSize || Kind(h[kindAt]) >= kindCount {
		return record{}, false
	}
	data := slices.Grow((*buffer)[:0], int(length))[:length]
	*buffer = data
	ok := l.readAt(data, at+int64(headerSize)) && checksum(checksum(0, h[lengthAt:]), data) == order.Uint32(h[checksumAt:])
	return record{h.key(), Kind(h[kindAt]), data}, ok
}

func (l *logFile) holds(r record) bool {
	for other := range l.find(r.key) {
		if bytes.Equal(other.data, r.data) {
			return true
		}
	}
	return false
}

// append takes a lock that lasts until the file is closed.
func (l *logFile) append(batch []record, maxBytes int64) error {
	if err := lockBriefly(l.File); err != nil {
		return err
	}
	end, err := l.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	end = max(end, tableSize)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	added := (*buffer)[:0]
	newest := map[int64]uint32{}
	for _, r := range batch {
		if l.holds(r) { // many VMs may have started together
			continue
		}
		bucket := bucketOf(r.key)
		if newest[bucket] == 0 {
			newest[bucket] = l.newestIn(bucket)
		}
		added, newest[bucket] = r.appendTo(added, newest[bucket]), uint32(end)+uint32(len(added))
	}
	if *buffer = added; end+int64(len(added)) > maxBytes {
		return errFull
	}
	_, err = l.WriteAt(added, end)
	for bucket, at := range newest {
		if err == nil {
			_, err = l.WriteAt(order.AppendUint32(nil, at), bucket)
		}
	}
	return err
}

func tryLock(file *os.File) bool { return osfile.Of(file).TryLock() == nil }

// lockBriefly does not wait for a writer that has been paused, since the VM may be about to exit.
func lockBriefly(file *os.File) error {
	const attempts = 10
	for range attempts {
		if tryLock(file) {
			return nil
		}
		time.Sleep(time.Millisecond)
	}
	return errBusy
}
