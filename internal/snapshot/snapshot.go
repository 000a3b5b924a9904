// Package snapshot saves a booted VM, and starts others from it.
//
// A snapshot has the classes that the boot needs, linked and with their code resolved,
// the objects that they lead to, the module graph, and the machinery of lambdas. A program's own snapshot
// also has the rest of the boot loader's classes that the program uses (recording.go). It has
// no threads, no machine code and nothing of the C libraries.
//
// It also has no state that differs from run to run, such as properties or the class path. The classes that
// hold such state are saved as not yet initialized, so the JDK's own code sets them up again, as in any boot.
//
// To make a snapshot, a VM boots with a Recipe's options, runs WarmUp, and is saved by Capture. Each part starts a page:
//
//	a header
//	the metadata area   byte for byte, since it holds only offsets
//	the live objects    compacted by the collector
//
// Restore maps the last two into a new VM, which shares their pages with all others until it writes them. Restored.Bootstrap then
// replaces the loading of the first classes, and Restored.StartModules replaces System.initPhase2. The other steps of the boot run as
// usual. StaticProperty, for example, was saved as uninitialized, so its initializer runs again and reads this run's user.dir.
package snapshot

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/interp"
	"github.com/troupe-vm/troupe/jit"
	"github.com/troupe-vm/troupe/thread"
)

// header has no pointers, and is stored as it is.
type header struct {
	metadataSize int
	space        model.Image
	classes      classloader.Image
	heap         gc.Image
	thresholds   interp.Thresholds
}

// Capture returns a snapshot of a VM that has been booted from a recipe, and has run no program.
// The world must be stopped, and no Java code may run afterwards. builtIn reports whether the VM implements a native method without C.
func Capture(vm *vm.VM, builtIn func(*model.Method) bool) ([]byte, error) {
	if stats := vm.Heap.Stats(); stats.Young.Count+stats.Full.Count+stats.CyclePauses.Count > 0 {
		return nil, errors.New("the boot has filled the heap, so references may be half processed")
	}
	if err := resetPerRunState(vm, builtIn); err != nil {
		return nil, err
	}
	var h header
	h.thresholds.Calls, h.thresholds.Iterations = jit.Thresholds(&options.Default().JIT)
	vm.Engine.Detach(h.thresholds)

	w := vm.Space.NewImageWriter()
	h.heap = vm.Heap.SaveInterned(w, vm.Classes.Boot.LoaderData)
	if h.classes, h.space = vm.Classes.Save(w), vm.Space.Save(w); w.Err != nil {
		return nil, w.Err
	}
	h.metadataSize = int(mem.AlignUp(vm.Space.MetadataEnd(), mem.PageSize) - layout.Metadata)
	metadata := slices.Clone(vm.Space.At(layout.Metadata).Bytes(h.metadataSize))
	objects, err := vm.Heap.SaveObjects(&h.heap, metadata, func(object, holder model.Ref) error { return checkSaveable(vm, object, holder) })
	if err != nil {
		return nil, err
	}
	first := make([]byte, mem.PageSize)
	mem.View[header](first)[0] = h
	return slices.Concat(first, metadata, objects), nil
}

// Restored is a VM that has a snapshot's classes and objects. Its methods stand in for two steps of the boot.
type Restored struct {
	vm     *vm.VM
	recipe *Recipe
}

// ErrNotMapped is a failure of Restore that has left the VM as it was. After any other, the VM cannot boot.
var ErrNotMapped = errors.New("the snapshot cannot be mapped")

// Restore maps the snapshot of a recipe into a VM that has loaded no class.
func Restore(vm *vm.VM, recipe *Recipe, file mem.FilePart) (*Restored, error) {
	var h [1]header
	first, rest := file.Cut(mem.PageSize)
	if _, err := io.ReadFull(first.Reader(), mem.BytesOf(h[:])); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotMapped, err)
	}
	metadata, objects := rest.Cut(h[0].metadataSize)
	if at, err := vm.Space.MapMetadata(metadata); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotMapped, err)
	} else if at != layout.Metadata {
		panic("BUG: metadata was allocated before the snapshot was mapped")
	}
	if err := vm.Heap.MapImage(&h[0].heap, objects); err != nil {
		return nil, err
	}
	vm.Space.Restore(&h[0].space)
	vm.Classes.Restore(&h[0].classes)
	vm.Engine.Adopt(h[0].thresholds)
	return &Restored{vm, recipe}, nil
}

// Bootstrap comes before any other Java code.
func (r *Restored) Bootstrap(t *thread.Thread) error {
	if err := r.vm.Classes.Bootstrap(t); err != nil {
		return err
	}
	if _, err := r.vm.Classes.Require(t, catalog); err != nil {
		return err
	}
	// runtimeSetup is the JDK's own hook for counting the processors again after a snapshot.
	_, err := r.vm.Classes.CallStatic(t, "java/util/concurrent/ConcurrentHashMap", "runtimeSetup", "()V")
	return err
}

// StartModules does what is left of System.initPhase2: the boot layer is there already.
func (r *Restored) StartModules(t *thread.Thread) error {
	classes := r.vm.Classes
	for _, key := range r.recipe.consumed() {
		name, err := r.vm.Heap.NewString(t, key)
		if err == nil {
			_, err = classes.CallStatic(t, "java/lang/System", "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;", t.Hold(name))
		}
		if err != nil {
			return err
		}
	}
	_, err := classes.Require(t, "jdk/internal/loader/ClassLoaders") // its initializer reads the class path
	if err == nil {
		_, err = classes.CallStatic(t, "jdk/internal/misc/VM", "initLevel", "(I)V", model.Int(2))
	}
	return err
}
