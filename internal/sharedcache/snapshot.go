package sharedcache

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// A snapshot is written to a .draft file and then renamed. Only the process that holds the draft's lock makes it.
// If that fails, the draft is renamed to a .refusal file that holds the reason, so that each run does not try again.
const (
	snapshotSuffix = ".snapshot"
	draftSuffix    = ".draft"
	refusalSuffix  = ".refusal"

	refusalTime = time.Hour
	// A snapshot is made of blocks, each followed by a checksum of the key and of all the blocks so far.
	blockSize        = 64 << 10
	checkedBlockSize = blockSize + crc32.Size
)

// ErrDamaged is the error of a snapshot that is not as it was written.
var ErrDamaged = errors.New("the snapshot is damaged")

func (c *Cache) snapshotName(key Key, suffix string) string {
	return c.stamp + "-" + key.short() + suffix
}

func (c *Cache) seedOf(key Key) uint32 { return checksum(checksum(0, []byte(c.stamp)), key[:]) }

// ReadSnapshot gives read the bytes of a snapshot, each block once it has been checked. If read
// fails, it may be called again with another copy. If there is none, the error is fs.ErrNotExist.
func (c *Cache) ReadSnapshot(key Key, read func(io.Reader) error) error {
	if kept := c.keptSnapshot(key); kept != nil {
		return read(bytes.NewReader(kept))
	}
	for _, a := range c.archives {
		if r := a.snapshot(key); r == nil {
			c.Explain("%s has no snapshot for these options and this path of the JDK", a.name())
		} else if err := read(r); err != nil {
			c.warn("the archive %s is not used to boot: %v", a.name(), err)
		} else {
			c.Explain("the snapshot is from %s", a.name())
			return nil
		}
	}
	if c.folder == nil {
		return fs.ErrNotExist
	}
	return c.readFromFolder(key, read)
}

// readFromFolder removes a snapshot that turns out to be damaged.
func (c *Cache) readFromFolder(key Key, read func(io.Reader) error) error {
	name := c.snapshotName(key, snapshotSuffix)
	file, _, err := c.openFile(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = read(&blockReader{file: file, sum: c.seedOf(key)}); errors.Is(err, ErrDamaged) && !c.ReadOnly() {
		_ = c.folder.Remove(name) // another VM may have been quicker
	}
	return err
}

type blockReader struct {
	file  io.Reader
	sum   uint32
	block [checkedBlockSize]byte
	rest  []byte
}

func (r *blockReader) Read(into []byte) (int, error) {
	if len(r.rest) == 0 {
		if _, err := io.ReadFull(r.file, r.block[:]); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if r.sum = checksum(r.sum, r.block[:blockSize]); r.sum != order.Uint32(r.block[blockSize:]) {
			return 0, ErrDamaged
		}
		r.rest = r.block[:blockSize]
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// withChecksums returns contents as a blockReader reads them. The last block is padded with zeros.
func withChecksums(contents []byte, sum uint32) []byte {
	checked := make([]byte, (len(contents)+blockSize-1)/blockSize*checkedBlockSize)
	for block := range slices.Chunk(checked, checkedBlockSize) {
		contents = contents[copy(block[:blockSize], contents):]
		sum = checksum(sum, block[:blockSize])
		order.PutUint32(block[blockSize:], sum)
	}
	return checked
}

// Draft is the locked file in which one process writes a snapshot. It ends with Commit, Fail or Close.
type Draft struct {
	cache *Cache
	key   Key
	file  *os.File
}

// ClaimSnapshot fails if the snapshot exists, is being made, or could not be made within the last hour.
func (c *Cache) ClaimSnapshot(key Key) (*Draft, error) {
	if c.folder == nil || c.options.ReadOnly {
		return nil, errors.New("the cache is read-only")
	}
	refusal := c.snapshotName(key, refusalSuffix)
	if info, err := c.folder.Stat(refusal); err == nil && time.Since(info.ModTime()).Abs() < refusalTime && !c.options.Populate {
		return nil, fmt.Errorf("the last attempt failed, as %s/%s explains", c.folder.Name(), refusal)
	}
	d := &Draft{cache: c, key: key}
	file, info, err := c.openFile(d.name(), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	d.file, err = file, errBusy
	// Between the open and the lock, another process may have renamed this file to be the snapshot.
	if tryLock(file) {
		if named, statErr := c.folder.Stat(d.name()); statErr == nil && os.SameFile(info, named) {
			if _, statErr = c.folder.Lstat(c.snapshotName(key, snapshotSuffix)); statErr != nil {
				return d, nil
			}
			err = errors.Join(os.ErrExist, c.folder.Remove(d.name()))
		}
	}
	return nil, errors.Join(err, d.Close())
}

// Busy reports whether ClaimSnapshot has failed only because another VM is making the snapshot.
func Busy(err error) bool { return errors.Is(err, errBusy) }

func (d *Draft) name() string { return d.cache.snapshotName(d.key, draftSuffix) }

// Commit stores the snapshot. It does not sync, since the checksums catch a file that a crash has torn.
func (d *Draft) Commit(contents []byte) error {
	c := d.cache
	checked := withChecksums(contents, c.seedOf(d.key))
	if size := int64(len(checked)); size > c.options.Limit/2 {
		return d.Fail(fmt.Errorf("%w: -Xscmx must be at least twice the snapshot's %d bytes", errFull, size))
	}
	c.storeChecksums()
	c.trim(int64(len(checked)), d.name())
	if err := d.finish(checked, snapshotSuffix); err != nil {
		return d.Fail(err)
	}
	_ = c.folder.Remove(c.snapshotName(d.key, refusalSuffix)) // there seldom is one
	return d.Close()
}

// Fail records why there is no snapshot, and returns that reason.
func (d *Draft) Fail(reason error) error {
	if d.finish([]byte(reason.Error()+"\n"), refusalSuffix) != nil {
		_ = d.finish(nil, refusalSuffix) // the disk may be full
	}
	return errors.Join(reason, d.Close())
}

func (d *Draft) finish(contents []byte, suffix string) error {
	if err := d.file.Truncate(0); err != nil {
		return err
	}
	if _, err := d.file.WriteAt(contents, 0); err != nil {
		return err
	}
	return d.cache.folder.Rename(d.name(), d.cache.snapshotName(d.key, suffix))
}

// Close releases the lock.
func (d *Draft) Close() error { return d.file.Close() }
