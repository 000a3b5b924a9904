package osfile

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Descriptor is a bare file descriptor. Unlike an os.File it takes no lock, has no
// finalizer and does not start Go's poller, so it suits C's files, crashes and start-up.
type Descriptor int

// Descriptors with a fixed meaning.
const (
	Stdout     Descriptor = 1
	Stderr     Descriptor = 2
	WorkingDir Descriptor = unix.AT_FDCWD // only as the folder in which a name is looked up
)

// Of returns the descriptor of file, which keeps owning it.
func Of(file *os.File) Descriptor { return Descriptor(file.Fd()) }

// Open opens path with the flags of os.OpenFile. The descriptor is closed on exec.
func Open(path string, flags int) (Descriptor, error) { return WorkingDir.open(path, flags) }

func (d Descriptor) open(name string, flags int) (Descriptor, error) {
	for {
		fd, err := unix.Openat(int(d), name, flags|CloseOnExec, 0o600)
		if err == nil {
			return Descriptor(fd), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return 0, &os.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

// OpenPrivate opens a file in the folder d. It refuses one that another user could have planted, or could change.
func (d Descriptor) OpenPrivate(name string, flags int) (Descriptor, error) {
	const othersWrite = 0o022
	fd, err := d.open(name, flags|NoFollow|NonBlocking)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(int(fd), &stat)
	hardLinked := flags&unix.O_DIRECTORY == 0 && stat.Nlink != 1
	if err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&othersWrite != 0 || hardLinked {
		return 0, errors.Join(fmt.Errorf("%s is not this user's alone", name), err, fd.Close())
	}
	return fd, nil
}

// OpenPrivateDir is OpenPrivate for a folder.
func OpenPrivateDir(path string) (Descriptor, error) {
	return WorkingDir.OpenPrivate(path, unix.O_DIRECTORY)
}

// Remove deletes a file in the folder d.
func (d Descriptor) Remove(name string) error { return unix.Unlinkat(int(d), name, 0) }

// Close frees the number, even if it returns an error.
func (d Descriptor) Close() error { return unix.Close(int(d)) }

// Inode returns that of the file, pipe or socket.
func (d Descriptor) Inode() (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(d), &stat)
	return stat.Ino, err
}

var pathSerial atomic.Uint64

// FreshPath returns a path to d that has never been used. Descriptor numbers are reused, and the dynamic
// loader answers a known path with the library that was there before. So the path spells a serial
// number's bits, lowest first, as "./" and "/": number 6 for descriptor 9 is /proc/self/fd//././9.
func (d Descriptor) FreshPath() string {
	path := []byte("/proc/self/fd/")
	for serial := pathSerial.Add(1); serial != 0; serial >>= 1 {
		if serial&1 != 0 {
			path = append(path, '.')
		}
		path = append(path, '/')
	}
	return string(path) + strconv.Itoa(int(d))
}

// Size returns the file's length.
func (d Descriptor) Size() (int64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(d), &stat)
	return stat.Size, err
}

// Truncate sets the file's length.
func (d Descriptor) Truncate(size int64) error { return unix.Ftruncate(int(d), size) }

// WriteAll writes until data is all written or an error occurs.
func (d Descriptor) WriteAll(data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(int(d), data)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		data = data[max(n, 0):]
	}
	return nil
}

// WriteAt writes data at offset, in one system call.
func (d Descriptor) WriteAt(data []byte, offset int64) error {
	_, err := unix.Pwrite(int(d), data, offset)
	return err
}

// TryLock takes the file's exclusive advisory lock without waiting. Closing the file releases it.
func (d Descriptor) TryLock() error { return unix.Flock(int(d), unix.LOCK_EX|unix.LOCK_NB) }

// SetBlocking makes reads and writes wait.
func (d Descriptor) SetBlocking() error { return unix.SetNonblock(int(d), false) }

// SetCloseOnExec keeps child processes from inheriting d.
func (d Descriptor) SetCloseOnExec() { unix.CloseOnExec(int(d)) }

// ReplaceWith closes d's file and makes d lead to other's, in one step. Afterwards d is closed on exec.
func (d Descriptor) ReplaceWith(other Descriptor) error {
	return unix.Dup3(int(other), int(d), unix.O_CLOEXEC)
}

// MapMode says what a mapping of a file allows, and who sees its writes.
type MapMode int

// The modes of a mapping.
const (
	ReadOnly    MapMode = iota
	CopyOnWrite         // writes stay in this process
	Shared              // writes reach the file
)

// Map maps the first size bytes of the file. The mapping outlives the descriptor, until Unmap.
func (d Descriptor) Map(size int, mode MapMode) ([]byte, error) {
	protection, sharing := unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE
	switch mode {
	case ReadOnly:
		protection = unix.PROT_READ
	case Shared:
		sharing = unix.MAP_SHARED
	}
	return unix.Mmap(int(d), 0, size, protection, sharing)
}

// Map maps the whole file at path for reading, until Unmap.
func Map(path string) ([]byte, error) {
	fd, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer fd.Close()
	var contents []byte
	size, err := fd.Size()
	if err == nil {
		contents, err = fd.Map(int(size), ReadOnly)
	}
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	return contents, nil
}

// Unmap ends a mapping that either Map has returned.
func Unmap(mapping []byte) error { return unix.Munmap(mapping) }
