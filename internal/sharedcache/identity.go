package sharedcache

// A cache is only right for the JDK whose lib/modules it was made from, but that file is too large to read at each start.
// The same goes for a program that has no build ID.
//
// A file's inode and change time identify its contents, since no program can set those. But they also differ in a mere
// copy, such as each machine makes of a container image. So the cache stores an identity for each such file: the name
// that its contents have been given, and a checksum of them. The checksum is taken as a snapshot is stored, off the
// start-up path. When the file seems to be a copy, one start reads it whole, and if the checksum agrees, the copy keeps the name.
//
// A cache that cannot be written could not remember that, and would read the file at every start. It accepts a
// copy with the same size, time and first bytes. It still reads a file that has been changed in place.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

const identitySuffix = ".identity"

// input is a file that all of a cache's contents depend on.
type input struct {
	path string
	key  Key // names its stored identity
}

// identity is stored as it is, and followed by a checksum.
type identity struct {
	Name Key
	// Status is a digest of the file's inode, size and times. Summary is a digest of what a copy
	// preserves: the size, the modification time in seconds, and the first bytes.
	Status, Summary Key
	Inode           uint64
	Checksum        uint32
	HasChecksum     bool
}

func statusOf(file fs.FileInfo) Key {
	return KeyOf(fmt.Sprint(osfile.IDOf(file).Inode, file.Size(), file.ModTime().UnixNano(), osfile.ChangeTime(file)))
}

// summarize returns the identity of a file without reading it whole.
func (in input) summarize(info fs.FileInfo) (identity, error) {
	const indexWithin = 2 << 20 // a JDK's image starts with the name, size and place of each class
	status := statusOf(info)
	index, err := in.checksum(status, indexWithin)
	// Whole seconds are all that the layers of a container image keep.
	summary := KeyOf(fmt.Sprint(info.Size(), info.ModTime().Unix(), index))
	return identity{Name: status, Status: status, Summary: summary, Inode: osfile.IDOf(info).Inode}, err
}

// identityOf returns the identity that an archive stores.
func identityOf(in input) (id identity, err error) {
	info, err := os.Stat(in.path)
	if err == nil {
		id, err = in.summarize(info)
	}
	if err == nil {
		err = id.addChecksum(in)
	}
	return id, err
}

// matches reports whether a file has the contents that it had for identityOf. As a cache that cannot be
// written does, it trusts the summary of a copy. It also accepts a copy with another time, but must read that whole.
func (id *identity) matches(in input) (bool, error) {
	info, err := os.Stat(in.path)
	if err != nil || statusOf(info) == id.Status {
		return err == nil, err
	}
	now, err := in.summarize(info)
	if err != nil || now.Summary == id.Summary && now.Inode != id.Inode {
		return err == nil, err
	}
	err = now.addChecksum(in)
	return err == nil && now.Checksum == id.Checksum, err
}

// identify returns a name for the present contents of a file.
func (c *Cache) identify(in input) (Key, error) {
	info, err := os.Stat(in.path)
	if err != nil {
		return Key{}, err
	}
	last := c.readIdentity(in)
	if last.Status == statusOf(info) {
		return last.Name, nil
	}
	now, err := in.summarize(info)
	if err != nil {
		return Key{}, err
	}
	file, unwritable := c.createIdentity(in)
	if unwritable == nil {
		defer file.Close()
	}
	switch {
	case last.Summary != now.Summary:
	case unwritable != nil && last.Inode != now.Inode:
		now.Name = last.Name
	case last.HasChecksum:
		if err := now.addChecksum(in); err != nil {
			return Key{}, err
		}
		if now.Checksum == last.Checksum {
			now.Name = last.Name
		}
	}
	if unwritable == nil {
		now.writeTo(file)
	}
	return now.Name, nil
}

// storeChecksums lets later copies of the inputs use the cache. It reads them whole, unless that has been done.
func (c *Cache) storeChecksums() {
	for _, in := range c.inputs {
		id := c.readIdentity(in)
		if id.HasChecksum || id.Status == (Key{}) {
			continue
		}
		if file, err := c.createIdentity(in); err == nil {
			if id.addChecksum(in) == nil {
				id.writeTo(file)
			}
			_ = file.Close() // see writeTo for why a failure is harmless
		}
	}
}

func (id *identity) addChecksum(in input) (err error) {
	id.Checksum, err = in.checksum(id.Status, math.MaxInt64)
	id.HasChecksum = err == nil
	return err
}

// checksum covers the file's first bytes. It fails unless the file still has the status.
func (in input) checksum(status Key, limit int64) (uint32, error) {
	file, err := os.Open(in.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.LimitReader(file, limit)); err != nil {
		return 0, err
	}
	if info, err := file.Stat(); err != nil || statusOf(info) != status {
		return 0, errors.Join(fmt.Errorf("%s is being changed", in.path), err)
	}
	return sum.Sum32(), nil
}

func (in input) identityName() string { return in.key.short() + identitySuffix }

// readIdentity returns the zero identity if the file is missing or damaged.
func (c *Cache) readIdentity(in input) (id identity) {
	file, _, err := c.openFile(in.identityName(), os.O_RDONLY)
	if err != nil {
		return id
	}
	defer file.Close()
	size := binary.Size(id)
	data := make([]byte, size+crc32.Size)
	if _, err := io.ReadFull(file, data); err == nil && checksum(0, data[:size]) == order.Uint32(data[size:]) {
		_, _ = binary.Decode(data, order, &id) // there is enough
	}
	return id
}

func (c *Cache) createIdentity(in input) (*os.File, error) {
	if c.ReadOnly() {
		return nil, fs.ErrPermission
	}
	file, _, err := c.openFile(in.identityName(), os.O_WRONLY|os.O_CREATE)
	return file, err
}

// writeTo may fail, or mix with another VM's write. The next start then finds no identity, and stores one.
func (id *identity) writeTo(file *os.File) {
	data, _ := binary.Append(nil, order, id)
	_, _ = file.WriteAt(order.AppendUint32(data, checksum(0, data)), 0)
}
