package gc

import (
	"io"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Offsets in the fake classes.
const (
	nodeID, nodeLeft, nodeRight, nodeSize = 8, 12, 20, 32

	referent, discoveredField, next, timestamp, referenceSize = 12, 16, 20, 24, 32

	mirrorField, mirrorSize = 20, 24
)

// supervisor stops the world for a fake VM.
type supervisor struct {
	threads   *thread.Group
	exclusive sync.Mutex
}

func (s *supervisor) Halted(*thread.Thread, bool) {}

func (s *supervisor) RequestExclusive(t *thread.Thread) {
	s.exclusive.Lock()
	for other := range s.threads.All() {
		if other != t {
			other.DenyAccess()
			for other.HasAccess() {
				other.RaisePoll()
			}
		}
	}
	t.Grant()
}

func (s *supervisor) SendHandshake(h *thread.Handshake) { h.Deliver() }

func (s *supervisor) ReleaseExclusive(*thread.Thread) {
	for t := range s.threads.All() {
		t.AllowAccess()
		t.Signal()
	}
	s.exclusive.Unlock()
}

// fakeVM is a heap with class metadata but no class files.
type fakeVM struct {
	*Heap
	tb         testing.TB
	supervisor *supervisor
	main       *thread.Thread
	loader     *model.Loader

	node, bytes, objects, class *model.Class
	references                  map[layout.Shape]*model.Class
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newVM(tb testing.TB, output io.Writer, flags ...string) *fakeVM {
	o := options.Default()
	if err := o.Apply(flags...); err != nil {
		tb.Fatal(err)
	}
	if err := o.Finish(); err != nil {
		tb.Fatal(err)
	}
	log := must(o.Log.Open(output, output))
	space, s := must(model.NewSpace(Reserve(o), 0)), &supervisor{}
	s.threads = thread.NewGroup(space, s)
	vm := &fakeVM{Heap: must(New(s.threads, o, log)), tb: tb, supervisor: s, loader: must(space.NewLoader(model.Null, "boot"))}
	tb.Cleanup(func() {
		if err := vm.Close(); err != nil {
			tb.Error(err)
		}
		if err := space.Close(); err != nil {
			tb.Error(err)
		}
	})
	vm.main = vm.newThread()
	vm.main.AcquireAccess()
	vm.defineClasses()
	return vm
}

func (vm *fakeVM) newThread() *thread.Thread {
	vm.supervisor.exclusive.Lock()
	defer vm.supervisor.exclusive.Unlock()
	t := must(vm.threads.NewThread(0))
	t.AllowAccess()
	return t
}

// start runs work on a new thread, with VM access.
func (vm *fakeVM) start(group *sync.WaitGroup, work func(*thread.Thread)) {
	group.Go(func() {
		t := vm.newThread()
		t.AcquireAccess()
		defer func() {
			vm.Retire(t)
			t.Retire()
			t.ReleaseAccess()
		}()
		work(t)
	})
}

// useWorkers gives cycles threads of their own. Otherwise they advance only as the test allocates or steps.
func (vm *fakeVM) useWorkers() {
	var workers sync.WaitGroup
	vm.StartWorker = func(work func(*thread.Thread)) { vm.start(&workers, work) }
	vm.tb.Cleanup(func() { vm.main.Blocking(workers.Wait) })
}

// collectOld runs a full collection, or a whole cycle.
func (vm *fakeVM) collectOld(concurrently bool) {
	if !concurrently {
		vm.run(full)
		return
	}
	vm.CollectConcurrently(vm.main, "Test")
	vm.run(young)
}

func (vm *fakeVM) defineClasses() {
	vm.node = vm.define("Node", layout.ShapeInstance, nodeSize, nodeLeft, nodeRight)
	vm.bytes = vm.define("[B", layout.ShapePrimitiveArray, 0)
	vm.objects = vm.define("[Ljava/lang/Object;", layout.ShapeRefArray, 0)
	vm.objects.Metadata.ElementShift = layout.Ref.Shift()
	vm.class = vm.define("java/lang/Class", layout.ShapeMirror, mirrorSize, mirrorField)
	vm.references = map[layout.Shape]*model.Class{}
	for shape := layout.ShapeSoft; shape <= layout.ShapePhantom; shape++ {
		vm.references[shape] = vm.define("Reference", shape, referenceSize, discoveredField, next)
	}

	known := &vm.space.Known
	known.Referent, known.Discovered, known.ReferenceNext, known.SoftTimestamp = referent, discoveredField, next, timestamp
	known.String, known.StringValue, known.StringCoder = vm.define("java/lang/String", layout.ShapeInstance, 16, 8), 8, 12
	for i := range known.Primitives {
		known.Primitives[i] = vm.define(model.PrimitiveNames[i], layout.ShapeInstance, 0)
	}
	known.Primitive(layout.Byte).Array.Store(vm.bytes)
}

func (vm *fakeVM) define(name string, shape layout.Shape, size int32, refs ...int32) *model.Class {
	c := must(vm.loader.NewClass(model.ClassOrigin{Name: name, Loader: vm.loader, Package: vm.loader.Package("")}))
	offsets := must(vm.loader.Arena.Allocate(4 * len(refs)))
	copy(mem.Slice[int32](offsets, len(refs)), refs)
	r := &c.Metadata
	r.Shape, r.Size = shape, size
	r.RefOffsets, r.RefCount = layout.Offset(offsets), int32(len(refs))
	vm.loader.Own(c)
	c.Publish()
	return c
}

func (vm *fakeVM) newNode(id int32) model.Handle {
	node := must(vm.New(vm.main, vm.node))
	node.SetInt(nodeID, id)
	return vm.main.Hold(node)
}

func (vm *fakeVM) run(k scope) {
	vm.stopWorld(vm.main, "Test", func(p *pause) {
		vm.collect(k, p)
		vm.verify("after")
	})
}

func (vm *fakeVM) isYoung(object model.Ref) bool { return mem.Addr(object) >= vm.youngStart }

// newTree returns a complete binary tree.
func (vm *fakeVM) newTree(t *thread.Thread, depth int32) model.Ref {
	defer t.CloseScope(t.OpenScope())
	node := t.Hold(must(vm.New(t, vm.node)))
	node.Get().SetInt(nodeID, depth)
	if depth > 0 {
		left := vm.newTree(t, depth-1)
		node.Get().SetRef(nodeLeft, left)
		right := vm.newTree(t, depth-1)
		node.Get().SetRef(nodeRight, right)
	}
	return node.Get()
}

func isTree(node model.Ref, depth int32) bool {
	if depth < 0 {
		return node == model.Null
	}
	return node != model.Null && node.Int(nodeID) == depth && isTree(node.Ref(nodeLeft), depth-1) && isTree(node.Ref(nodeRight), depth-1)
}
