package jit

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// machine is as much of a VM as compiled code needs: a space, one thread, and no interpreter.
type machine struct {
	*testing.T
	*Compiler
	space   *model.Space
	loader  *model.Loader
	context *layout.Context
	stack   mem.Region
	log     bytes.Buffer
	pool    map[uint16]model.Constant // shared by all bodies
	object  *model.Class
}

const threadID = 7

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newMachine(t *testing.T) *machine { return newMachineWith(t, options.JIT{Count: -1, Last: -1}) }

func newMachineWith(t *testing.T, o options.JIT) *machine {
	m := &machine{T: t, space: must(model.NewSpace(1<<20, 0)), stack: must(mem.Map(1 << 20)), pool: map[uint16]model.Constant{}}
	if err := m.space.Heap.Commit(); err != nil {
		t.Fatal(err)
	}
	o.CodeCacheSize = cmp.Or(o.CodeCacheSize, 16<<20)
	m.Compiler = must(New(m.space, o, &m.log))
	m.UseResolver(m)
	t.Cleanup(func() { _, _, _ = m.Close(), m.space.Close(), m.stack.Unmap() })
	m.loader = must(m.space.NewLoader(model.Null, "boot"))
	m.context = mem.At[layout.Context](m.stack.Start)
	m.context.Limit.Store(uint64(m.stack.Start + 64<<10))
	m.context.Base, m.context.ID = uint64(m.space.Base), threadID
	m.context.ThinLock = threadID<<layout.LockOwnerShift | layout.LockThin
	m.context.AllocTop, m.context.AllocEnd = uint64(m.space.Heap.Start), uint64(m.space.Heap.End())
	m.object = m.class("java/lang/Object", nil)
	return m
}

func (m *machine) Peek(body *model.Body, index int32) (model.Constant, bool) {
	constant, ok := m.pool[body.Instr(index).Pool]
	return constant, ok
}

func (m *machine) IsTrivial(*model.Body) bool { return false }

func metadata[T any](m *machine) *T { return mem.At[T](must(m.loader.Arena.Allocate(256))) }

// class makes an initialized class whose instances have 24 bytes.
func (m *machine) class(name string, super *model.Class) *model.Class {
	c := must(m.loader.NewClass(model.ClassOrigin{Name: name, Loader: m.loader, Package: m.loader.Package(""), Super: super, VirtualRoom: 32}))
	if super != nil {
		c.Metadata.Display = super.Metadata.Display
	}
	c.Metadata.Size = 24
	c.Publish()
	c.Metadata.Display[c.Depth], c.Metadata.DisplayAt = c.Offset(), layout.ClassDisplay+4*int32(c.Depth)
	c.Metadata.Secondaries = layout.Offset(mem.Of(metadata[layout.Secondary](m)))
	c.SetLinked(nil)
	c.SetState(model.Initialized)
	c.Metadata.Initializer.Store(0)
	return c
}

func (m *machine) arrayClass(kind layout.Kind, element *model.Class) *model.Class {
	c := m.class("["+string(kind), m.object)
	r := &c.Metadata
	r.Shape, r.ElementKind, r.ElementShift = layout.ShapePrimitiveArray, kind, kind.Shift()
	if element != nil {
		r.Shape, r.Element, r.DisplayAt = layout.ShapeRefArray, element.Offset(), 0
	}
	return c
}

func (m *machine) allocate(c *model.Class, size int) model.Ref {
	object := model.Ref(m.context.AllocTop)
	m.context.AllocTop += uint64(size)
	object.SetInt(layout.ObjectClass, int32(c.Offset()))
	return object
}

func (m *machine) instance(c *model.Class) model.Ref { return m.allocate(c, int(c.Metadata.Size)) }

func (m *machine) array(c *model.Class, length int32) model.Ref {
	array := m.allocate(c, model.ArraySize(length, c.Metadata.ElementShift))
	array.SetInt(layout.ArrayLength, length)
	return array
}

func slotOf(object model.Ref) uint64 { return uint64(object.Narrow()) }

// The slots of a method with two argument slots, as all that the tests write by hand have.
const first, second, local, stack0, stack1, stack2 = 16, 8, -16, -24, -32, -40

func (m *machine) field(c *model.Class, descriptor string, offset int32, flags uint16) *model.Field {
	f := must(c.NewField("field", descriptor, flags))
	f.Offset = offset
	return f
}

func (m *machine) declare(c *model.Class, name, descriptor string, flags uint16, p *ir.Program) *model.Body {
	method := must(c.NewMethod(name, descriptor, flags, nil))
	body := must(model.NewBody(method, p))
	method.Body.Store(body)
	return body
}

// body makes a static method of code, which follows an Enter.
func (m *machine) body(code ...ir.Instr) *model.Body { return m.bodyWith(nil, code...) }

func (m *machine) bodyWith(switches []ir.SwitchTable, code ...ir.Instr) *model.Body {
	p := &ir.Program{Code: append([]ir.Instr{{Op: ir.Enter}}, code...), Switches: switches}
	p.Frame = ir.Frame{ArgSlots: 2, MaxLocals: 3, Locals: local, Stack: stack0, FrameSize: 64}
	for i := range p.Code {
		p.BCI = append(p.BCI, int32(i))
	}
	return m.declare(m.object, "test", "(II)I", classfile.AccStatic, p)
}

func (m *machine) compiled(code ...ir.Instr) *model.Body {
	body := m.body(code...)
	m.Compile(body)
	return body
}

// native compiles a static native method, written as "class.name(descriptor)".
func (m *machine) native(method string) *model.Body {
	class, rest, _ := strings.Cut(method, ".")
	name, descriptor := rest[:strings.Index(rest, "(")], rest[strings.Index(rest, "("):]
	program := ir.Native(ir.Signature{Descriptor: descriptor, Static: true})
	body := m.declare(m.class(class, m.object), name, descriptor, classfile.AccStatic|classfile.AccNative, program)
	m.Compile(body)
	return body
}

func (m *machine) fp() mem.Addr { return m.stack.End() - 256 }

// ending is how compiled code came back.
type ending struct {
	exit  layout.Exit
	value uint64
}

func returned(value uint64) ending { return ending{layout.ExitReturn, value} }

func leftAt(body *model.Body, index int) ending {
	return ending{layout.ExitInterpret, uint64(body.ID())<<32 | uint64(index)}
}

func (m *machine) resume(sp, pc mem.Addr, value uint64) ending {
	m.context.ResumeSP, m.context.ResumePC, m.context.Value = uint64(sp), uint64(pc), value
	gate.Run(m.EntryStub(), mem.At[layout.Context](m.stack.Start))
	return ending{m.context.Exit, m.context.Value}
}

func (m *machine) call(body *model.Body, slots ...uint64) ending {
	for i, slot := range slots {
		*m.fp().Plus(body.Local(int32(i))).U64() = slot
	}
	*m.fp().U64() = uint64(m.space.ReturnToInterpreter)
	return m.resume(m.fp(), mem.Addr(body.Method().Metadata.Entry.Load()), uint64(body.Method().Offset()))
}

func (m *machine) expect(want ending, body *model.Body, slots ...uint64) {
	m.Helper()
	if got := m.call(body, slots...); got != want {
		m.Fatalf("with %#x: got %#x, want %#x, in\n%s", slots, got, want, body.Program())
	}
}

func (m *machine) CountAgain(*model.Body) {}

func (m *machine) VisitReturns(model.Ref, func(mem.Addr)) {}

func (m *machine) BootClass(string) *model.Class { return nil }
