// Package snapshot saves a booted VM, and starts others from it.
//
// A snapshot has the classes that the boot needs, linked and with their code resolved,
// the objects that they lead to, the module graph, and the machinery of lambdas. It has
// no threads, no machine code and nothing of the C libraries.
//
// It also has no state that differs from run to run, such as properties or the class path. The classes that
// hold such state are saved as not yet initialized, so the JDK's own code sets them up again, as in any boot.
//
// To make a snapshot, a VM boots with a Recipe's options, runs WarmUp, and is saved by Capture, in three parts:
//
//	the Go structs of classes and loaders   by package graph, which turns their pointers into offsets
//	the metadata area                       byte for byte, since it holds only offsets
//	the live objects                        compacted by the collector
//
// Restore reads the three back into a new VM. Restored.Bootstrap then replaces the loading of the first classes, and
// Restored.StartModules replaces System.initPhase2. The other steps of the boot run as usual. StaticProperty, for
// example, was saved as uninitialized, so its initializer runs again and reads this run's user.dir.
package snapshot

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/gc"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/snapshot/graph"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// saved starts a snapshot. The metadata follows, and then the objects.
type saved struct {
	space   *model.Contents
	classes *classloader.Contents
	heap    *gc.Image
	// consumed names the properties that the module system removed as it read them.
	consumed []string
}

func regionsOf(vm *vm.VM) []graph.Region {
	return []graph.Region{graph.Outside(vm.Space), graph.RegionOf(vm.Space.Base.Bytes(layout.Heap)), graph.RegionOf(vm.Classes.Image())}
}

// Capture returns a snapshot of a VM that has been booted from a recipe, and has run no program.
// The world must be stopped, and no Java code may run afterwards. builtIn reports whether the VM implements a native method without C.
func Capture(vm *vm.VM, recipe *Recipe, builtIn func(*model.Method) bool) ([]byte, error) {
	if stats := vm.Heap.Stats(); stats.Young.Count+stats.Full.Count+stats.CyclePauses.Count > 0 {
		return nil, errors.New("the boot has filled the heap, so references may be half processed")
	}
	if err := resetPerRunState(vm, builtIn); err != nil {
		return nil, err
	}
	vm.Engine.Detach()
	s := saved{space: vm.Space.Contents(), classes: vm.Classes.Contents(), consumed: recipe.consumed()}
	metadata, err := vm.Space.MetadataOf(s.space)
	if err != nil {
		return nil, err
	}
	metadata = slices.Clone(metadata)
	var objects []byte
	if s.heap, objects, err = vm.Heap.MakeImage(metadata, func(object, holder model.Ref) error { return checkSaveable(vm, object, holder) }); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := graph.Save(&out, &s, regionsOf(vm)...); err != nil {
		return nil, err
	}
	return slices.Concat(out.Bytes(), metadata, objects), nil
}

// Restored is a VM that has a snapshot's classes and objects. Its methods stand in for two steps of the boot.
type Restored struct {
	vm *vm.VM
	*saved
}

// Restore reads a snapshot into a VM that has loaded no class. If it fails, the VM is as it was.
// It needs only the space, the heap and the JDK's image, so the other parts can be made meanwhile.
func Restore(vm *vm.VM, r io.Reader) (*Restored, error) {
	s, err := graph.Load[saved](r, regionsOf(vm)...)
	if err != nil {
		return nil, err
	}
	metadata, err := vm.Space.MetadataOf(s.space)
	if err != nil {
		return nil, err
	}
	mem.Populate(metadata)
	if _, err = io.ReadFull(r, metadata); err == nil {
		err = vm.Heap.ReadImage(s.heap, r)
	}
	if err != nil {
		clear(metadata)
		return nil, err
	}
	return &Restored{vm, s}, nil
}

// Bootstrap comes before any other Java code.
func (r *Restored) Bootstrap(t *thread.Thread) error {
	r.vm.Space.Adopt(r.space)
	r.vm.Classes.Adopt(r.classes)
	r.vm.Engine.Adopt()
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
	for _, key := range r.consumed {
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
