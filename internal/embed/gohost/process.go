package gohost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/embed/resources"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// This file keeps an embedded VM from treating the process as its own.

func (h *Host) trackResources(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	if h.resources, err = resources.Open(h.vm.Bridge.Libraries().Load, h.vm.Fail); err != nil {
		return err
	}
	h.vm.BufferExposed.Listen(h.exposeBuffer)
	if slices.ContainsFunc(h.vm.Options.Properties, revealsAddresses) {
		h.resources.ExposeAll()
	}
	var failures [len(h.streams)]error
	h.streams[0], failures[0] = h.resources.Input(stdin)
	h.streams[1], failures[1] = h.resources.Output(stdout)
	h.streams[2], failures[2] = h.resources.Output(stderr)
	if err := errors.Join(failures[:]...); err != nil {
		return fmt.Errorf("open the standard streams: %w", err)
	}
	return h.vm.Bridge.Libraries().Redirect(h.resources.Wrapper)
}

// HandleSignal implements boot.Host. The signals are the Go program's.
func (*Host) HandleSignal(int32, int64) int64 { return boot.SignalRefused }

// PrepareStreams implements boot.Host. It gives FileDescriptor.in, out and err the VM's own descriptors.
func (h *Host) PrepareStreams(t *thread.Thread) error {
	c, err := h.vm.Classes.Require(t, "java/io/FileDescriptor")
	if err != nil {
		return err
	}
	for i, name := range [...]string{"in", "out", "err"} {
		c.Field("fd").Set(c.Field(name).Get(model.Null).Ref(), model.Value(h.streams[i]))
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
func (h *Host) forkAndExec(t *thread.Thread, a thread.Args) (model.Value, error) {
	const descriptorsArgument = 9
	original, err := h.vm.Bridge.Bind(t, t.Top().Method())
	if err != nil {
		return 0, err
	}
	descriptors := t.Hold(a.Ref(descriptorsArgument))
	redirections := slices.Clone(model.Elements[int32](descriptors.Get()))

	t.ReleaseAccess()
	unlock := proc.BlockForks()
	defer unlock()
	defer context.AfterFunc(h.lifetime, unlock)() // the thread may be stopped, and never return
	t.AcquireAccess()
	result, err := original(t, a)
	for _, fd := range append(redirections, model.Elements[int32](descriptors.Get())...) { // which now has the pipes
		if fd := osfile.Descriptor(fd); fd > osfile.Stderr {
			fd.SetCloseOnExec()
		}
	}
	return result, err
}

// settingLocale serializes the calls of setlocale, since each frees the result of the one before.
var settingLocale sync.Mutex

func (h *Host) processNatives() vm.Natives {
	const unsafe = "jdk/internal/misc/Unsafe."
	return vm.Natives{
		unsafe + "allocateMemory0": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			return model.Value(h.resources.Realloc(h.ownerOf(t), 0, int(a.Long(1)))), nil
		},
		unsafe + "reallocateMemory0": func(_ *thread.Thread, a thread.Args) (model.Value, error) {
			return model.Value(h.resources.Realloc(resources.Program, mem.Addr(a.Long(1)), int(a.Long(3)))), nil
		},
		unsafe + "freeMemory0": func(_ *thread.Thread, a thread.Args) (model.Value, error) {
			h.resources.Free(mem.Addr(a.Long(1)))
			return 0, nil
		},
		segmentImpl + "." + segmentOwner:    h.ownerOfSegment,
		"java/lang/ProcessImpl.forkAndExec": h.forkAndExec,
		// The JDK asks for a collection when it runs out of direct memory, which a dropped handle may hold.
		"java/lang/Runtime.gc": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			original, err := h.vm.Bridge.Bind(t, t.Top().Method())
			if err != nil {
				return 0, err
			}
			t.Blocking(h.config.Handles.FindDropped)
			return original(t, a)
		},
		"jdk/internal/util/SystemProps$Raw.platformProperties": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			original, err := h.vm.Bridge.BindJNI(t, t.Top().Method())
			if err != nil {
				return 0, err
			}
			settingLocale.Lock() // with access, as this VM has no other thread yet
			defer settingLocale.Unlock()
			return original(t, a)
		},
	}
}
