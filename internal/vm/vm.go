// Package vm has the struct of a VM's parts, through which the native bridge and the
// services reach them, and a Builder with which Go code makes Java objects.
package vm

import (
	"io"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/thread"
)

// VM is the parts of a virtual machine that native code can reach.
type VM struct {
	Space          *model.Space
	Threads        *thread.Group
	Heap           *gc.Heap
	Classes        *classloader.Registry
	Engine         *interp.Engine
	Redefiner      *redefine.Redefiner
	Options        *options.Options
	Log            *logging.Log
	Life           Lifecycle
	Stdout, Stderr io.Writer
	// Observer is nil, or is set before any Java code runs.
	Observer Observer
	// BufferExposed says that C has the address of a direct buffer or, for null, that it can read that of any.
	BufferExposed events.Topic[model.Ref]
	// Management is JVM_GetManagement.
	Management func(version int32) mem.Addr

	frames frameCache
}

// Lifecycle is how native code starts and ends threads, and the VM.
type Lifecycle interface {
	// Start runs a java.lang.Thread on a new thread actor.
	Start(parent *thread.Thread, object model.Handle) error
	// Attach makes the calling OS thread a thread actor. It holds access, and has
	// no java.lang.Thread until CreateThreadObject.
	Attach() (*thread.Thread, error)
	// CreateThreadObject makes t's java.lang.Thread. An empty name and a null group take defaults.
	CreateThreadObject(t *thread.Thread, name string, group model.Handle, daemon bool) error
	// Detach ends t, which holds access.
	Detach(t *thread.Thread)
	// RunAttached has a new daemon thread do work, and waits for it. An error is reported as an
	// uncaught exception. It does nothing if there is no memory for a thread, or if the VM has ended.
	RunAttached(name string, work func(*thread.Thread) error)
	// NameThread gives t's name to the OS thread that it runs on, unless that is not the VM's own.
	NameThread(t *thread.Thread)
	// Exit is Halt for a VM that ends in good order, which tells agents first.
	Exit(t *thread.Thread, status int)
	// Halt ends the VM with an exit status. It never returns.
	Halt(t *thread.Thread, status int)
	// Abort is Halt for an OS thread that is not the VM's. It returns only if the process is a Go host's.
	Abort(status int)
	// Ending returns a channel that is closed when the last thread that is no daemon has
	// gone and the shutdown hooks have run. It is nil if a Go host says when the VM ends.
	Ending() <-chan struct{}
	// Fail ends the VM for a fault of its own. It never returns.
	Fail(reason any, stack []byte)
	// HandleSignal is jdk.internal.misc.Signal.handle0.
	HandleSignal(number int32, handler int64) (previous int64)
}

// Natives maps a name such as "java/lang/Object.hashCode" to its implementation.
// The descriptor that each expects is in package contract, and is checked before a method is bound.
type Natives map[string]thread.Native

// Find returns the implementation of m, or nil.
func (n Natives) Find(m *model.Method) thread.Native {
	return n[m.Class().Name()+"."+m.Name()]
}
