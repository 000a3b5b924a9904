package perfdata

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

const directoryPrefix = "hsperfdata_"

// File is this process's hsperfdata file. It stays locked, which tells a VM in another container with the same /tmp that it is in use.
type File struct {
	fd, directory osfile.Descriptor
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
	_ = os.Mkdir(f.path, 0o755) // opening it reports any failure
	if f.directory, err = osfile.OpenPrivateDir(f.path); err != nil {
		return nil, err
	}
	if f.fd, err = f.directory.OpenPrivate(f.name, os.O_RDWR|os.O_CREATE); err != nil {
		return nil, errors.Join(err, f.directory.Close())
	}
	if err = f.fd.TryLock(); err == nil {
		err = f.empty()
	}
	if err != nil {
		return nil, errors.Join(err, f.fd.Close(), f.directory.Close())
	}
	return f, nil
}

// empty clears what a dead process with this ID has left. Truncating a new file would have ext4 flush it when it is closed.
func (f *File) empty() error {
	if size, err := f.fd.Size(); err != nil || size == 0 {
		return err
	}
	return f.fd.Truncate(0)
}

// Write brings the file up to date with c, which is the same at each call.
func (f *File) Write(c *Counters) error {
	const lengthSize = 4
	// A reader stops at an entry of length zero, so the length of the first new one comes last.
	if rest := f.written + lengthSize; f.written > 0 && rest < len(c.data) {
		if err := f.fd.WriteAt(c.data[rest:], int64(rest)); err != nil {
			return err
		}
	}
	err := f.fd.WriteAt(c.data, 0)
	if err == nil && f.written == 0 {
		err = f.fd.Truncate(Size)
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
	return errors.Join(f.directory.Remove(f.name), f.fd.Close(), f.directory.Close())
}

// Sweep deletes the files that this user's killed VMs have left.
func (f *File) Sweep() {
	entries, _ := os.ReadDir(f.path) // with none there is nothing to do
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err != nil || pid <= 0 || proc.Exists(pid) {
			continue
		}
		if fd, err := f.directory.OpenPrivate(entry.Name(), os.O_RDONLY); err == nil {
			if fd.TryLock() == nil {
				_ = f.directory.Remove(entry.Name()) // another VM may have been quicker
			}
			_ = fd.Close()
		}
	}
}

// Map returns a live view of the file of any process, for osfile.Unmap to end. Writing to it changes nothing for others.
func Map(tmp string, pid int) ([]byte, error) {
	paths, _ := filepath.Glob(filepath.Join(tmp, directoryPrefix+"*", strconv.Itoa(pid))) // the pattern is sound
	for _, path := range paths {
		fd, err := osfile.Open(path, os.O_RDONLY|osfile.NoFollow|osfile.NonBlocking)
		if err != nil {
			continue
		}
		var view []byte
		if size, _ := fd.Size(); size >= prologueSize && size <= 1<<30 {
			view, _ = fd.Map(int(size), osfile.CopyOnWrite)
		}
		_ = fd.Close()
		if view != nil {
			return view, nil
		}
	}
	return nil, fmt.Errorf("process %d has no counters that this user can read", pid)
}
