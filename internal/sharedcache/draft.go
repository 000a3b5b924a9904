package sharedcache

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Only the process that holds the lock of an image's .draft makes that image. If it fails, the
// draft is renamed to a .refusal file that holds the reason, so that each run does not try again.
const (
	draftSuffix   = ".draft"
	refusalSuffix = ".refusal"
	refusalTime   = time.Hour
)

// Draft is the locked file in which one process writes an image. It ends with Commit, Fail or Close.
type Draft struct {
	cache *Cache
	kind  ImageKind
	key   Key
	file  *os.File
}

// Claim fails if the image is being made, or could not be made within the last hour. It also fails if that is a Snapshot and exists.
func (c *Cache) Claim(image Image) (*Draft, error) {
	d := &Draft{cache: c, kind: image.Kind, key: c.inFolder(image)}
	if err := c.refusal(d.key); err != nil {
		return nil, err
	}
	file, info, err := c.openFile(d.name(draftSuffix), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	d.file, err = file, errBusy
	// Between the open and the lock, another process may have renamed this file to be the image.
	if tryLock(file) {
		if named, statErr := c.folder.Stat(d.name(draftSuffix)); statErr == nil && os.SameFile(info, named) {
			if _, statErr = c.folder.Lstat(d.name(string(d.kind))); statErr != nil || d.kind != Snapshot {
				return d, nil
			}
			err = errors.Join(os.ErrExist, c.folder.Remove(d.name(draftSuffix)))
		}
	}
	return nil, errors.Join(err, d.Close())
}

// refusal says why an image cannot be claimed, if it cannot.
func (c *Cache) refusal(key Key) error {
	if c.folder == nil || c.options.ReadOnly {
		return errors.New("the cache is read-only")
	}
	if name := c.imageName(key, refusalSuffix); c.isRecent(name) && !c.options.Populate {
		return fmt.Errorf("the last attempt failed, as %s/%s explains", c.folder.Name(), name)
	}
	return nil
}

func (c *Cache) isRecent(name string) bool {
	info, err := c.folder.Stat(name)
	return err == nil && time.Since(info.ModTime()).Abs() < refusalTime
}

// Busy reports whether Claim has failed only because another VM is making the image.
func Busy(err error) bool { return errors.Is(err, errBusy) }

func (d *Draft) name(suffix string) string { return d.cache.imageName(d.key, suffix) }

// Commit publishes what write writes, and checks it as a VM would.
func (d *Draft) Commit(write func(io.Writer) error) error {
	c, sum := d.cache, summer{d.file, d.cache.seedOf(d.key)}
	err := d.file.Truncate(0)
	if err == nil {
		err = write(&sum)
	}
	if err == nil {
		_, err = d.file.Write(order.AppendUint32(nil, sum.sum))
	}
	size, _ := d.file.Seek(0, io.SeekCurrent) // it is an ordinary file
	if err == nil && size > c.options.Limit/2 {
		err = fmt.Errorf("%w: -Xscmx must be at least twice the %s's %d bytes", errFull, d.kind, size)
	}
	if err == nil {
		c.storeChecksums()
		_ = c.folder.Remove(d.name(string(d.kind))) // the one that it replaces should not push others out
		c.trim(0, d.name(draftSuffix))
		c.touch(d.name(draftSuffix))
		err = c.folder.Rename(d.name(draftSuffix), d.name(string(d.kind)))
	}
	if err != nil {
		return d.Fail(err)
	}
	_ = c.folder.Remove(d.name(refusalSuffix)) // there seldom is one
	part := mem.FilePart{File: d.file, Size: int(size) - crc32.Size}
	return errors.Join(c.checkOnce(d.key, d.file, func() error { return checkWithTrailer(part, c.seedOf(d.key)) }), d.Close())
}

// Fail records why there is no image, and returns that reason.
func (d *Draft) Fail(reason error) error {
	if d.file.Truncate(0) == nil {
		_, _ = d.file.WriteAt([]byte(reason.Error()+"\n"), 0) // the disk may be full
		_ = d.cache.folder.Rename(d.name(draftSuffix), d.name(refusalSuffix))
	}
	return errors.Join(reason, d.Close())
}

// Close releases the lock.
func (d *Draft) Close() error { return d.file.Close() }

// WriteImage keeps an image for a training run's archive, or else publishes it in the folder.
func (c *Cache) WriteImage(image Image, write func(io.Writer) error) error {
	if c.training != nil {
		return c.keepImage(image.inArchive(), write)
	}
	draft, err := c.Claim(image)
	if err != nil {
		return err
	}
	return draft.Commit(write)
}

// Bytes is a way to write an image that is in memory.
func Bytes(contents []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}
}
