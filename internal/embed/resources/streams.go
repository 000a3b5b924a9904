package resources

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// lowestStream keeps a stream clear of the numbers that libjava gives a meaning in a child process.
const lowestStream = 10

// Output returns a descriptor of the VM's whose bytes go to w. C's write calls w
// before it returns. Whatever else writes to the descriptor, such as writev, fills
// a pipe that is copied to w a little later.
func (l *Tracker) Output(w io.Writer) (fd int, err error) {
	if file, ok := w.(*os.File); ok && isBlocking(file) {
		return l.duplicate(file)
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	if fd, err = l.takeEnd(theirs); err != nil {
		return 0, errors.Join(err, ours.Close())
	}
	l.mu.Lock()
	l.streams[fd] = w
	l.mu.Unlock()
	l.descriptors().record(fd, diverted)
	l.copying.Go(func() {
		defer ours.Close()
		_, _ = io.Copy(w, ours) // closing the pipe tells Java of a failure
	})
	return fd, nil
}

// Input returns a descriptor of the VM's whose bytes come from r, or that has none if r is nil.
func (l *Tracker) Input(r io.Reader) (fd int, err error) {
	if file, ok := r.(*os.File); ok && isBlocking(file) {
		return l.duplicate(file)
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	if fd, err = l.takeEnd(theirs); err != nil || r == nil {
		return fd, errors.Join(err, ours.Close())
	}
	// Nothing can end a Read, so Close does not wait for this.
	go func() {
		defer ours.Close()
		_, _ = io.Copy(ours, r) // Java sees a failure as the end
	}()
	return fd, nil
}

// isBlocking reports whether Java's streams can use a file's descriptor as it is.
func isBlocking(file *os.File) (blocking bool) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed file is not
			flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
			blocking = err == nil && flags&unix.O_NONBLOCK == 0
		})
	}
	return blocking
}

// takeEnd makes one end of a pipe the VM's.
func (l *Tracker) takeEnd(end *os.File) (int, error) {
	defer end.Close()
	fd, err := l.duplicate(end)
	if err != nil {
		return 0, err
	}
	return fd, unix.SetNonblock(fd, false)
}

func (l *Tracker) duplicate(file *os.File) (fd int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, lowestStream) }); closed != nil {
		return 0, closed
	} else if err != nil {
		return 0, os.NewSyscallError("dup", err)
	}
	l.descriptors().record(fd, identify(fd))
	return fd, nil
}

func (l *Tracker) write(fd int, bytes []byte) int {
	l.mu.Lock()
	to := l.streams[fd]
	l.mu.Unlock()
	n, err := to.Write(bytes)
	if n == 0 && (err != nil || len(bytes) > 0) {
		return l.fail(unix.EIO)
	}
	return n
}
