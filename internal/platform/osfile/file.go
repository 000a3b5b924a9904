// Package osfile does with files what package os cannot: ownership, locks, mappings,
// files with no name, and bare descriptors.
package osfile

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Flags for opening a file, beside those of package os.
const (
	NoFollow    = unix.O_NOFOLLOW // refuse a symbolic link
	NonBlocking = unix.O_NONBLOCK // do not wait for the other end of a named pipe
	CloseOnExec = unix.O_CLOEXEC  // package os always adds this
)

// ID identifies a file, under any of its names, for as long as it exists.
type ID struct{ Device, Inode uint64 }

func stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// IDOf returns the ID of a file.
func IDOf(info fs.FileInfo) ID { return ID{stat(info).Dev, stat(info).Ino} }

// Owner returns the user ID of a file's owner.
func Owner(info fs.FileInfo) int { return int(stat(info).Uid) }

// ChangeTime returns when a file's contents or attributes last changed, in
// nanoseconds since 1970. Unlike the time of modification, no user can set it.
func ChangeTime(info fs.FileInfo) int64 { return stat(info).Ctim.Nano() }

// Places for CreateUnnamed, beside any folder.
const (
	InMemory        = ""         // no file system, which some sandboxes deny
	SharedMemoryDir = "/dev/shm" // a folder that is not on a disk
)

// CreateUnnamed returns a file that vanishes once it is closed and unmapped. The label shows in the process's mappings.
func CreateUnnamed(dir, label string) (*os.File, error) {
	if dir == InMemory {
		fd, err := unix.MemfdCreate(label, unix.MFD_CLOEXEC)
		if err != nil {
			return nil, os.NewSyscallError("memfd_create", err)
		}
		return os.NewFile(uintptr(fd), label), nil
	}
	file, err := os.CreateTemp(dir, "*-"+label)
	if err == nil {
		_ = os.Remove(file.Name()) // the file serves in any case
	}
	return file, err
}

// IsBlocking reports whether reads and writes of an open file's descriptor wait.
func IsBlocking(file *os.File) (blocking bool) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // fails only for a closed file
			flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
			blocking = err == nil && flags&unix.O_NONBLOCK == 0
		})
	}
	return blocking
}

// Duplicate returns a new descriptor for file, with a number of at least lowest. It is closed on exec.
func Duplicate(file *os.File, lowest int) (Descriptor, error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	var fd int
	if closed := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, lowest) }); closed != nil {
		return 0, closed
	}
	return Descriptor(fd), os.NewSyscallError("dup", err)
}

// TerminalWidth returns the columns of a terminal, or 0 if it does not know them.
func TerminalWidth(file *os.File) (columns int, isTerminal bool) {
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return 0, false
	}
	return int(size.Col), true
}
