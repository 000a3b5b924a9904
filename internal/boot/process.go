package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/troupe-vm/troupe/internal/embed/resources"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// This file keeps an embedded VM from treating the process as its own.

func (e *Embedded) openLedger(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	if e.resources, err = resources.Open(e.vm.bridge.Libraries().Load, e.vm.Fail); err != nil {
		return err
	}
	e.vm.BufferExposed.Listen(e.giveBuffer)
	if slices.ContainsFunc(e.vm.Options.Properties, revealsAddresses) {
		e.resources.GiveAll()
	}
	var failures [len(e.streams)]error
	e.streams[0], failures[0] = e.resources.Input(stdin)
	e.streams[1], failures[1] = e.resources.Output(stdout)
	e.streams[2], failures[2] = e.resources.Output(stderr)
	if err := errors.Join(failures[:]...); err != nil {
		return fmt.Errorf("open the standard streams: %w", err)
	}
	return e.vm.bridge.Libraries().Redirect(e.resources.Wrapper)
}

// divertStreams gives FileDescriptor.in, out and err the VM's own descriptors, before anything uses them.
func (m *machine) divertStreams(t *thread.Thread) error {
	if m.embedded == nil {
		return nil
	}
	c, err := m.Classes.Require(t, "java/io/FileDescriptor")
	if err != nil {
		return err
	}
	for i, name := range [...]string{"in", "out", "err"} {
		c.Field("fd").Set(c.Field(name).Get(model.Null).Ref(), model.Value(m.embedded.streams[i]))
	}
	return nil
}

// guardedWriter is one of the host's writers, as Java's threads call it.
type guardedWriter struct {
	mu *sync.Mutex // shared, since both streams may lead to one writer
	to io.Writer
}

func guardWriters(stdout, stderr io.Writer) (io.Writer, io.Writer) {
	mu := new(sync.Mutex)
	guard := func(w io.Writer) io.Writer {
		if file, ok := w.(*os.File); ok {
			return file
		}
		return guardedWriter{mu, w}
	}
	return guard(stdout), guard(stderr)
}

func (w guardedWriter) Write(bytes []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if failure := protect(func() { n, err = w.to.Write(bytes) }); failure != nil {
		return 0, failure
	}
	return n, err
}

// forkAndExec keeps the host from starting a process while Java does. Java's child must inherit
// its pipes and redirections, so those lack close-on-exec until it has started.
func (e *Embedded) forkAndExec(t *thread.Thread, a thread.Args) (model.Value, error) {
	const descriptorsArgument = 9
	original, err := e.vm.bridge.Bind(t, t.Top().Method())
	if err != nil {
		return 0, err
	}
	descriptors := t.Hold(a.Ref(descriptorsArgument))
	redirections := slices.Clone(model.Elements[int32](descriptors.Get()))

	t.ReleaseAccess()
	syscall.ForkLock.RLock()
	unlock := sync.OnceFunc(syscall.ForkLock.RUnlock)
	defer unlock()
	defer context.AfterFunc(e.life, unlock)() // the thread may be stopped for good
	t.AcquireAccess()
	result, err := original(t, a)
	for _, fd := range append(redirections, model.Elements[int32](descriptors.Get())...) { // which now has the pipes
		if int(fd) > syscall.Stderr {
			syscall.CloseOnExec(int(fd))
		}
	}
	return result, err
}

// settingLocale orders the calls of setlocale, whose result another call frees.
var settingLocale sync.Mutex

func (e *Embedded) processNatives() vm.Natives {
	const unsafe = "jdk/internal/misc/Unsafe."
	return vm.Natives{
		unsafe + "allocateMemory0": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			return model.Value(e.resources.Realloc(e.ownerOf(t), 0, int(a.Long(1)))), nil
		},
		unsafe + "reallocateMemory0": func(_ *thread.Thread, a thread.Args) (model.Value, error) {
			return model.Value(e.resources.Realloc(resources.Program, mem.Addr(a.Long(1)), int(a.Long(3)))), nil
		},
		unsafe + "freeMemory0": func(_ *thread.Thread, a thread.Args) (model.Value, error) {
			e.resources.Free(mem.Addr(a.Long(1)))
			return 0, nil
		},
		segmentImpl + "." + segmentOwner:    e.ownerOfSegment,
		"java/lang/ProcessImpl.forkAndExec": e.forkAndExec,
		// The JDK asks for a collection when it runs out of direct memory, which a dropped handle may hold.
		"java/lang/Runtime.gc": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			original, err := e.vm.bridge.Bind(t, t.Top().Method())
			if err != nil {
				return 0, err
			}
			t.Blocking(e.config.Handles.FindDropped)
			return original(t, a)
		},
		"jdk/internal/util/SystemProps$Raw.platformProperties": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			original, err := e.vm.bridge.BindJNI(t, t.Top().Method())
			if err != nil {
				return 0, err
			}
			settingLocale.Lock() // with access, as this VM has no other thread yet
			defer settingLocale.Unlock()
			return original(t, a)
		},
	}
}
