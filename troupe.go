// Package troupe runs Java inside a Go program, with no cgo and no other JVM.
//
//	vm, err := troupe.New(ctx, troupe.WithClassPath("app.jar"))
//	if err != nil { ... }
//	defer vm.Close(ctx)
//	greeting, err := vm.CallStatic(ctx, "com.example.App", "greet", "Go")
//
// A process may have many VMs, at once or in turn, and any goroutine may call any
// of them. The class library is that of an installed JDK 25. A VM is not a sandbox:
// Java code can do whatever the process can.
//
// # Names
//
// A class is named as Class.getName would: "java.util.Map$Entry". A method is named
// plainly, and chosen among its overloads as javac would, or with its descriptor,
// as in "max(JJ)J". Only public members are found.
//
// # Values
//
//	Go              to Java                     from Java
//	bool            boolean                     boolean, Boolean
//	int8            byte                        byte, Byte
//	byte            byte
//	uint16          char                        char, Character
//	int16           short                       short, Short
//	int32           int                         int, Integer
//	int64           long                        long, Long
//	int             int if it fits, else long
//	float32         float                       float, Float
//	float64         double                      double, Double
//	string          String                      String
//	nil             null                        null, void
//	[]byte          byte[]                      byte[]
//	[]int32, ...    int[], ...                  int[], ...
//	[]string        String[]                    String[], or ErrNull if it has a null
//	*string         String or null              the same, where a function's type asks for it
//	[]any           Object[]                    any other array
//	io.Reader       InputStream
//	io.Writer       OutputStream
//	*Object         the object                  any other object
//
// Named types, maps, structs, functions, times, durations and big integers go in too,
// and a slice can be a List or a Set. [As] brings any of those out.
//
// Primitives are widened, boxed and gathered into varargs as in Java. Strings and
// slices are copied, and the elements that a method changes are copied back as it
// returns. To keep an array in Java instead, see [VM.NewValue] and [Func1].
//
// This package, the messages of [actors], and packages bind, jdbc, cluster, cluster/wire and metrics are the module's only supported API.
package troupe

import (
	"context"
	"errors"
	"maps"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// VM is one Java virtual machine. Its methods are safe from any goroutine.
//
// A call returns its context's error when that context ends, whatever the Java code is
// doing; it waits only for a Write in progress, and for that at most a second. The code
// itself runs on, but can no longer use the caller's slices, streams and callbacks.
// See also [WithInterrupt], [WithStopAfter] and [WithMaxAbandoned].
//
// A call whose context cannot end is the quickest, as it stays on the caller's goroutine.
type VM struct{ ref api.VM }

type (
	// Stats is what [VM.Stats] returns.
	Stats = actors.Stats
	// Thread is what [VM.Threads] returns for each platform thread.
	Thread = actors.Thread
	// Frame is one line of the stack of a [Thread] or an [Exception].
	Frame = actors.Frame
)

// New boots a VM. The context limits only the boot. The caller must Close the VM.
func New(ctx context.Context, options ...Option) (*VM, error) {
	vm := new(VM)
	if err := open(ctx, &vm.ref, options); err != nil {
		return nil, err
	}
	return vm, nil
}

func open(ctx context.Context, vm *api.VM, options []Option) error {
	if api.InBubble() {
		return api.ErrInBubble
	}
	c := newConfig(options)
	b, err := start(ctx, vm, c)
	if err != nil {
		return err
	}
	vm.Open(b)
	for _, step := range c.AfterBoot {
		if err := step(ctx, vm); err != nil {
			return errors.Join(err, vm.Close(ctx))
		}
	}
	return nil
}

// CallStatic calls a static method, and returns its result.
func (vm *VM) CallStatic(ctx context.Context, class, method string, args ...any) (any, error) {
	return vm.ref.Do(ctx, api.Request{Action: api.CallStatic, Class: class, Member: method, Args: args})
}

// NewObject calls a constructor. To choose one by descriptor, add that to the class's
// name, as in "java.lang.StringBuilder(I)V".
func (vm *VM) NewObject(ctx context.Context, class string, args ...any) (*Object, error) {
	return asObject(vm.ref.Do(ctx, api.Request{Action: api.Construct, Class: class, Args: args}))
}

// NewValue copies a Go value into the VM, and returns a handle to the object
// that it has become. For nil, the handle is nil.
func (vm *VM) NewValue(ctx context.Context, value any) (*Object, error) {
	return asObject(vm.ref.Do(ctx, api.Request{Action: api.CopyIn, Args: []any{value}}))
}

// GetStatic reads a static field.
func (vm *VM) GetStatic(ctx context.Context, class, field string) (any, error) {
	return vm.ref.Do(ctx, api.Request{Action: api.GetField, Class: class, Member: field})
}

// SetStatic writes a static field that is not final.
func (vm *VM) SetStatic(ctx context.Context, class, field string, value any) error {
	_, err := vm.ref.Do(ctx, api.Request{Action: api.SetField, Class: class, Member: field, Args: []any{value}})
	return err
}

// RunMain runs a class's main method, in any form that the java command accepts.
// It returns when that method does, and leaves the VM and its other threads running.
func (vm *VM) RunMain(ctx context.Context, class string, args ...string) error {
	_, err := vm.ref.Do(ctx, api.Request{Action: api.RunMain, Class: class, Args: []any{append([]string{}, args...)}})
	return err
}

// Methods maps the names of methods to the Go functions that implement them. A name
// with no descriptor stands for each overload that the function fits.
// [WithNative] says what the functions look like.
type Methods map[string]any

// Implement returns a new object that implements a Java interface. Each abstract
// method needs a function. Default methods, toString, equals and hashCode may have one.
func (vm *VM) Implement(ctx context.Context, iface string, methods Methods) (*Object, error) {
	return asObject(vm.ref.Do(ctx, api.Request{Action: api.Implement, Class: iface, Methods: maps.Clone(methods)}))
}

// Redefine gives classes of the class path new code, all at one instant. Each class file
// names its own class. Running frames finish their old code, and objects and static fields
// are kept. With the flag -XX:+EnableExtendedHCR, methods and fields may also come and go.
// If any file is refused, nothing changes, and the error is an [ErrRefused] that says why.
func (vm *VM) Redefine(ctx context.Context, classFiles ...[]byte) error {
	_, err := vm.ref.Do(ctx, api.Request{Action: api.Redefine, ClassFiles: classFiles})
	return err
}

// Do runs f with a context whose calls to vm all run on one Java thread, one at a time, so
// that they share thread-locals. When f ends, so do the handles, streams and callbacks
// that those calls have made, except those marked with [Object.Keep]. It returns f's error.
//
// If ctx can end, f is handed to another goroutine once, and its calls with that context need no hand-off of their own.
// When ctx ends, Do still waits for f, unless f is in such a call. Then Do returns the context's error,
// and that call never returns to f: when the Java code ends, f ends as by runtime.Goexit, so that only its deferred calls run.
func (vm *VM) Do(ctx context.Context, f func(ctx context.Context) error) error {
	_, err := vm.ref.Do(ctx, api.Request{Action: api.RunScope, Body: f})
	return err
}

// Pin returns a context whose calls to vm all run on one Java thread and one OS thread,
// one at a time, so that they share thread-locals and locks. Other calls start with no
// thread-local values. The thread is outside the pool, and ends when release is called.
func (vm *VM) Pin(ctx context.Context) (pinned context.Context, release func()) {
	b, err := vm.ref.Backend()
	if err != nil {
		return ctx, func() {}
	}
	return b.Pin(ctx)
}

// Abandoned returns how many cancelled calls are still running Java code.
func (vm *VM) Abandoned() int {
	if b := vm.ref.BackendIfOpen(); b != nil {
		return b.Abandoned()
	}
	return 0
}

// Stats returns the VM's current statistics, or else why it has ended. It runs no Java code,
// and waits only for a collection that is under way. Package metrics exports them to Prometheus.
func (vm *VM) Stats() (Stats, error) { return vm.ref.Stats() }

// Threads describes the VM's platform threads at one moment.
// Like DumpThreads and Collect, it works even when the pool is full.
func (vm *VM) Threads(ctx context.Context) ([]Thread, error) {
	result, err := vm.ref.Do(ctx, api.Request{Action: api.ListThreads})
	threads, _ := result.([]Thread)
	return threads, err
}

// DumpThreads returns the thread dump that SIGQUIT makes the launcher print.
func (vm *VM) DumpThreads(ctx context.Context) (string, error) {
	result, err := vm.ref.Do(ctx, api.Request{Action: api.DumpThreads})
	dump, _ := result.(string)
	return dump, err
}

// Collect runs a full collection of the Java heap.
func (vm *VM) Collect(ctx context.Context) error {
	_, err := vm.ref.Do(ctx, api.Request{Action: api.Collect})
	return err
}

// Subscribe sends the VM's events to a channel until cancel returns. As with
// signal.Notify, an event that finds the channel full is dropped. [VM.Stats] counts those.
func (vm *VM) Subscribe(events chan<- actors.Event) (cancel func()) { return vm.ref.Subscribe(events) }

// Done returns a channel that is closed when the VM has ended.
func (vm *VM) Done() <-chan struct{} { return vm.ref.Done() }

// Err returns nil until Done is closed, and then why the VM has ended: an
// [*ExitError], an [*InternalError] or [ErrClosed].
func (vm *VM) Err() error { return vm.ref.Err() }

// Close ends the VM and frees what it holds. It refuses new calls, waits for running
// ones, and runs the shutdown hooks. Then it stops every thread, daemon or not.
//
// If ctx ends first, Close stops the threads there and then, and returns the
// context's error. The VM is closed all the same. Closing it again does nothing.
//
// What C code may still use is not freed. Close then says so on the VM's standard error, as does [VM.Kept].
func (vm *VM) Close(ctx context.Context) error { return vm.ref.Close(ctx) }

// Kept describes, for people, each thing that Close could not free, and why. It is
// empty if Close has freed everything, or has not been called.
func (vm *VM) Kept() []string { return vm.ref.Kept() }
