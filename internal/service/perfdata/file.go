package perfdata

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

const directoryPrefix = "hsperfdata_"

// File is this process's. It stays locked, which tells a VM in another container with the same /tmp that it is in use.
type File struct {
	fd, directory int
	path, name    string
	written       int
}

// Create makes the file under tmp, in a directory that only its user can change.
func Create(tmp string) (_ *File, err error) {
	owner := strconv.Itoa(os.Geteuid())
	if account, err := user.LookupId(owner); err == nil {
		owner = account.Username
	}
	f := &File{path: filepath.Join(tmp, directoryPrefix+owner), name: strconv.Itoa(os.Getpid())}
	_ = unix.Mkdir(f.path, 0o755) // opening it tells
	if f.directory, err = openOwn(unix.AT_FDCWD, f.path, unix.O_DIRECTORY); err != nil {
		return nil, err
	}
	if f.fd, err = openOwn(f.directory, f.name, unix.O_RDWR|unix.O_CREAT); err != nil {
		return nil, errors.Join(err, unix.Close(f.directory))
	}
	if err = unix.Flock(f.fd, unix.LOCK_EX|unix.LOCK_NB); err == nil {
		err = f.empty()
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(f.fd), unix.Close(f.directory))
	}
	return f, nil
}

// openOwn refuses what another user could have planted, or could change.
func openOwn(directory int, name string, flags int) (int, error) {
	fd, err := unix.Openat(directory, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&0o022 != 0 || flags&unix.O_DIRECTORY == 0 && stat.Nlink != 1 {
		return 0, errors.Join(fmt.Errorf("%s is not this user's alone", name), err, unix.Close(fd))
	}
	return fd, nil
}

// empty clears what a dead process of this number has left. Truncating a new file would have ext4 flush it when it is closed.
func (f *File) empty() error {
	if size, err := unix.Seek(f.fd, 0, unix.SEEK_END); err != nil || size == 0 {
		return err
	}
	return unix.Ftruncate(f.fd, 0)
}

// Write brings the file up to date with c, which is the same at each call.
func (f *File) Write(c *Counters) error {
	const lengthSize = 4
	// A reader stops at an entry of length zero, so the length of the first new one comes last.
	if rest := f.written + lengthSize; f.written > 0 && rest < len(c.data) {
		if _, err := unix.Pwrite(f.fd, c.data[rest:], int64(rest)); err != nil {
			return err
		}
	}
	_, err := unix.Pwrite(f.fd, c.data, 0)
	if err == nil && f.written == 0 {
		err = unix.Ftruncate(f.fd, Size)
	}
	if err == nil {
		f.written = len(c.data)
	}
	return err
}

// Path returns the file's name.
func (f *File) Path() string { return filepath.Join(f.path, f.name) }

// Remove closes and deletes the file.
func (f *File) Remove() error {
	return errors.Join(unix.Unlinkat(f.directory, f.name, 0), unix.Close(f.fd), unix.Close(f.directory))
}

// Sweep deletes the files that this user's killed VMs have left.
func (f *File) Sweep() {
	entries, _ := os.ReadDir(f.path) // with none there is nothing to do
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err != nil || pid <= 0 || !errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			continue
		}
		if fd, err := openOwn(f.directory, entry.Name(), unix.O_RDONLY); err == nil {
			if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = unix.Unlinkat(f.directory, entry.Name(), 0) // another VM may have been quicker
			}
			_ = unix.Close(fd)
		}
	}
}

// Map returns a live view of the file of any process, for unix.Munmap to end. Writing to it changes nothing for others.
func Map(tmp string, pid int) ([]byte, error) {
	paths, _ := filepath.Glob(filepath.Join(tmp, directoryPrefix+"*", strconv.Itoa(pid))) // the pattern is sound
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		var view []byte
		if size, _ := unix.Seek(fd, 0, unix.SEEK_END); size >= prologueSize && size <= 1<<30 {
			view, _ = unix.Mmap(fd, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
		}
		if _ = unix.Close(fd); view != nil {
			return view, nil
		}
	}
	return nil, fmt.Errorf("process %d has no counters that this user can read", pid)
}
