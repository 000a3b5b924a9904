package resources

import (
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// lowestStream keeps a stream clear of the numbers that libjava gives a meaning in a child process.
const lowestStream = 10

// Output returns a descriptor of the VM's whose bytes go to w. C's write calls w
// before it returns. Whatever else writes to the descriptor, such as writev, fills
// a pipe that is copied to w a little later.
func (t *Tracker) Output(w io.Writer) (fd int, err error) {
	if file, ok := w.(*os.File); ok && osfile.IsBlocking(file) {
		return t.duplicate(file)
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	if fd, err = t.takeEnd(theirs); err != nil {
		return 0, errors.Join(err, ours.Close())
	}
	t.mu.Lock()
	t.streams[fd] = w
	t.mu.Unlock()
	t.descriptors().record(fd, diverted)
	t.copying.Go(func() {
		defer ours.Close()
		_, _ = io.Copy(w, ours) // closing the pipe tells Java of a failure
	})
	return fd, nil
}

// Input returns a descriptor of the VM's whose bytes come from r, or that has none if r is nil.
func (t *Tracker) Input(r io.Reader) (fd int, err error) {
	if file, ok := r.(*os.File); ok && osfile.IsBlocking(file) {
		return t.duplicate(file)
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	if fd, err = t.takeEnd(theirs); err != nil || r == nil {
		return fd, errors.Join(err, ours.Close())
	}
	// Nothing can end a Read, so Close does not wait for this.
	go func() {
		defer ours.Close()
		_, _ = io.Copy(ours, r) // Java sees a failure as the end
	}()
	return fd, nil
}

// takeEnd makes one end of a pipe the VM's.
func (t *Tracker) takeEnd(end *os.File) (int, error) {
	defer end.Close()
	fd, err := t.duplicate(end)
	if err != nil {
		return 0, err
	}
	return fd, osfile.Descriptor(fd).SetBlocking()
}

func (t *Tracker) duplicate(file *os.File) (int, error) {
	copied, err := osfile.Duplicate(file, lowestStream)
	if err != nil {
		return 0, err
	}
	fd := int(copied)
	t.descriptors().record(fd, identify(fd))
	return fd, nil
}

func (t *Tracker) write(fd int, bytes []byte) int {
	t.mu.Lock()
	to := t.streams[fd]
	t.mu.Unlock()
	n, err := to.Write(bytes)
	if n == 0 && (err != nil || len(bytes) > 0) {
		return t.fail(syscall.EIO)
	}
	return n
}
