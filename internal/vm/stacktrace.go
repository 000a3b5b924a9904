package vm

import (
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/model"
)

const stackTraceElement = "java/lang/StackTraceElement"

// StackTrace returns a StackTraceElement[] of a backtrace.
func (b *Builder) StackTrace(trace []int64) model.Handle {
	return b.Array(stackTraceElement, len(trace), func(i int) model.Handle {
		entry := b.vm.Engine.Entry(trace[i])
		return b.StackTraceElement(entry.Body, entry.BCI)
	})
}

// StackTraceElement returns a new one that describes a frame.
func (b *Builder) StackTraceElement(body *model.Body, bci int32) model.Handle {
	prototype := b.framePrototype(body, bci)
	return b.Make(func() (model.Ref, error) {
		element, err := b.vm.Heap.New(b.t, b.vm.Space.ClassOf(prototype.Get()))
		if err == nil {
			b.vm.copyFields(element, prototype.Get())
		}
		return element, err
	})
}

// DescribeFrame fills in a StackTraceElement that Java code has made.
func (b *Builder) DescribeFrame(element model.Handle, body *model.Body, bci int32) {
	if prototype := b.framePrototype(body, bci); b.err == nil {
		b.vm.copyFields(element.Get(), prototype.Get())
	}
}

func (vm *VM) copyFields(to, from model.Ref) {
	for f := range vm.Space.ClassOf(from).Fields.All {
		if !f.IsStatic() {
			f.Set(to, f.Get(from))
		}
	}
}

// framePrototype returns an element that describes a frame, and that Java code must never see.
func (b *Builder) framePrototype(body *model.Body, bci int32) model.Handle {
	c, key := body.Method().Class(), frameKey{uint32(body.Method().Offset()), bci}
	cacheable := c.History() == nil // a redefinition gives a method several bodies, or other lines
	if cached := b.vm.frames.find(key); cacheable && cached != model.Null {
		return b.t.Hold(cached)
	}
	// A redefinition may free the body at any safepoint.
	method, file, line := body.Method().Name(), body.SourceFile(), body.Line(bci)
	fields := Fields{
		"declaringClassObject": c.MirrorRoot(), "declaringClass": b.Name(c.String()), "methodName": b.Name(method),
		"fileName": b.Name(file), "lineNumber": model.Int(line),
		"moduleName": b.Name(c.Module().Name), "moduleVersion": b.Name(c.Module().Version),
	}
	if !c.Loader().IsBoot() {
		fields["classLoaderName"] = b.t.Hold(b.vm.Space.Known.ClassLoader.Field("name").Get(c.Loader().Object.Get()).Ref())
	}
	prototype := b.Object(stackTraceElement, fields)
	if cacheable {
		b.vm.frames.store(&b.vm.Space.Weak, key, prototype.Get())
	}
	return prototype
}

// frameCache remembers the elements of recent frames, since describing one interns five strings.
// It holds them weakly, so it keeps no class alive, and each collection empties it.
type frameCache struct {
	mu      invariant.Mutex[invariant.NativeTable]
	entries [256]frameEntry
}

type frameKey struct {
	method uint32 // its offset, which is used again only after a collection
	bci    int32
}

type frameEntry struct {
	key       frameKey
	prototype model.Handle // a weak one, or 0
}

func (c *frameCache) entry(key frameKey) *frameEntry {
	const spread = 37
	return &c.entries[(key.method*spread+uint32(key.bci))%uint32(len(c.entries))]
}

func (c *frameCache) find(key frameKey) model.Ref {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entry(key); e.key == key {
		return e.prototype.Get()
	}
	return model.Null
}

func (c *frameCache) store(weak *model.HandlePool, key frameKey, prototype model.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(key)
	e.key = key
	if e.prototype != 0 {
		weak.Set(e.prototype, prototype)
	} else {
		e.prototype, _ = weak.New(prototype) // without a handle, the frame is only not cached
	}
}
