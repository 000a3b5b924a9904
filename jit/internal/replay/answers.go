package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/ssa"
)

// How each answer is coded. What the optimizer never reads is left out.

// Limits that are above anything that a class file can give.
const (
	mostArguments  = 1 << 9
	mostFrameBytes = 1 << 21
	mostItems      = 1 << 20
)

func (c *coder) class(v *frontend.Class) {
	symbol(c, classSymbol, &v.Offset)
	numbers(c, &v.Size, &v.DisplayAt)
	numbers(c, &v.Shape)
	numbers(c, &v.ElementShift, &v.SecondaryBit)
	c.flags(&v.Interface)
	c.hint(func() {
		c.flags(&v.Initialized)
		v.Initialized = c.progress.initialized(v.Offset, v.Initialized)
	})
}

// identifiedClass is the answer about a class.
type identifiedClass struct {
	frontend.ClassDetails
	identity Identity
}

func (c *coder) identity(v *Identity) {
	raw := v[:]
	c.bytes(&raw)
	copy(v[:], raw)
}

func (c *coder) identifiedClass(v *identifiedClass) {
	c.identity(&v.identity)
	c.class(&v.Class)
	c.flags(&v.Leaf, &v.Root, &v.Abstract)
	numbers(c, &v.Kind)
	symbol(c, classSymbol, &v.Element)
	c.optionalClass(&v.Array)
}

func (c *coder) method(v *frontend.Method) {
	symbol(c, methodSymbol, &v.Offset)
	c.class(&v.Holder)
	v.ClassName, _, _ = strings.Cut(v.ClassName, "+0x") // the number of a hidden class
	c.texts(&v.ClassName, &v.Name, &v.Descriptor)
	numbers(c, &v.Dispatch)
	numbers(c, &v.TableAt)
	c.flags(&v.Static, &v.Native, &v.Abstract, &v.Boot)
	c.hint(func() {
		if v.Dispatch == layout.Virtual {
			c.flags(&v.NotOverridden)
			v.NotOverridden = c.progress.notOverridden(v.Offset, v.NotOverridden)
		}
	})
}

func (c *coder) site(v *frontend.Site) {
	hasClass, hasField, hasMethod := v.Class.Offset != 0, v.Field.Holder.Offset != 0, v.Method.Offset != 0
	c.flags(&hasClass, &hasField, &hasMethod, &v.Field.Volatile, &v.Field.Final)
	if hasClass {
		c.class(&v.Class)
	}
	if hasField {
		c.class(&v.Field.Holder)
		c.texts(&v.Field.Descriptor)
		numbers(c, &v.Field.Offset)
	}
	if hasMethod {
		c.method(&v.Method)
	}
	symbol(c, rootSymbol, &v.Root)
	numbers(c, &v.Bits)
}

func (c *coder) trust(v *frontend.Trust) {
	c.flags(&v.Final, &v.Steady)
	numbers(c, &v.Stable)
}

func (c *coder) body(v *frontend.Body) {
	c.bodyHeader(v)
	c.program(&v.Program)
}

// bodyHeader is the answer about a method's body. Its program comes with the details.
func (c *coder) bodyHeader(v *frontend.Body) {
	symbol(c, bodySymbol, &v.ID)
	c.method(&v.Method)
}

func (c *coder) program(v **ir.Program) {
	if c.reading {
		*v = new(ir.Program)
	}
	p := *v
	list(c, &p.Code, func(c *coder, in *ir.Instr) {
		number(c, &in.Op)
		number(c, &in.Aux)
		number(c, &in.Pool)
		numbers(c, &in.A, &in.B, &in.C)
	})
	list(c, &p.BCI, number)
	list(c, &p.Handlers, func(c *coder, h *ir.Handler) {
		numbers(c, &h.Start, &h.End, &h.Target)
		numbers(c, &h.CatchType)
	})
	list(c, &p.Switches, func(c *coder, s *ir.SwitchTable) {
		list(c, &s.Keys, number)
		list(c, &s.Targets, number)
		numbers(c, &s.Default)
	})
	list(c, &p.Variables, func(c *coder, kinds *[]layout.Kind) { list(c, kinds, number) })
	numbers(c, &p.ArgSlots, &p.MaxLocals, &p.Locals, &p.Stack, &p.FrameSize)
	require(uint32(p.ArgSlots) <= mostArguments && uint32(p.FrameSize) <= mostFrameBytes)
}

func (c *coder) details(v *frontend.Details) {
	c.flags(&v.ForceInline, &v.DontInline, &v.LambdaForm, &v.CallerSensitive, &v.Forwards, &v.Blackhole)
	pools := slices.AppendSeq(make([]uint16, 0, len(v.Descriptors)), maps.Keys(v.Descriptors))
	slices.Sort(pools)
	list(c, &pools, number)
	if c.reading {
		v.Descriptors = make(map[uint16]string, len(pools))
	}
	for _, pool := range pools {
		descriptor := v.Descriptors[pool]
		c.texts(&descriptor)
		if c.reading {
			v.Descriptors[pool] = descriptor
		}
	}
}

// bytecode is the answer about a body's details. It is large, but has no symbols and never changes,
// so neither end goes through it twice.
type bytecode struct {
	frontend.Details
	program *ir.Program
}

func (c *coder) bytecode(v *bytecode) {
	c.details(&v.Details)
	c.program(&v.program)
}

func (c *coder) profile(v *frontend.Profile) {
	c.flags(&v.Watched)
	list(c, &v.Catches, (*coder).optionalClass)
	c.hint(func() {
		numbers(c, &v.OptimizedSize)
		c.counters(&v.Counters)
	})
}

func (c *coder) counters(v *[]layout.Counters) {
	size := len(*v)
	numbers(c, &size)
	if c.reading && size != 0 {
		require(uint(size) <= ssa.MaxInstructions) // no larger body has counters
		*v = c.profiles.Make(size)
	}
	for i := 0; i < size; i++ {
		skipped := 0
		for !c.reading && i+skipped < size-1 && (*v)[i+skipped] == (layout.Counters{}) {
			skipped++
		}
		numbers(c, &skipped)
		i += skipped
		require(skipped >= 0 && uint(i) < uint(size))
		k := &(*v)[i]
		numbers(c, &k.Count, &k.Second, &k.Others)
		numbers(c, &k.Traps, &k.Throws)
		numbers(c, &k.Classes[0], &k.Classes[1])
	}
}

func (c *coder) object(v *frontend.Object) {
	symbol(c, objectSymbol, &v.ID)
	symbol(c, classSymbol, &v.Class)
	symbol(c, classSymbol, &v.Mirrored)
	numbers(c, &v.Length)
}

// content is the answer about a field or an element.
type content struct {
	bits   uint64
	object frontend.Object
}

func (c *coder) content(v *content) {
	numbers(c, &v.bits)
	c.object(&v.object)
}

func (c *coder) classOffset(v *layout.Offset) { symbol(c, classSymbol, v) }
func (c *coder) flag(v *bool)                 { c.flags(v) }

// identifiedJob is the answer about the job.
type identifiedJob struct {
	Job
	holder Identity
}

func (c *coder) job(v *identifiedJob) {
	t := &v.Target
	c.identity(&v.holder)
	c.body(&v.Body)
	c.flags(&t.Popcnt, &t.Rounding, &t.FMA, &t.AVX2, &t.AVX512, &t.AES, &t.SHA, &t.NullTraps, &v.Check)
	numbers(c, &t.HandleForm, &t.FormEntry, &t.Referent, &v.Entry)
	symbol(c, classSymbol, &t.BooleanArray)
	numbers(c, &v.DeoptPeriod)
}

// present starts the Data of every answer that there is.
const present = 1

func write[T any](c *coder, code func(*coder, *T), v T, ok bool) {
	if ok {
		c.data = append(c.data, present)
		code(c, &v)
	}
}

func read[T any](f *Fact, code func(*coder, *T), p progress) T {
	return readWith(&coder{progress: p}, f, code)
}

func readWith[T any](c *coder, f *Fact, code func(*coder, *T)) (v T) {
	require(len(f.Data) > 0)
	c.reading, c.symbols, c.data, c.hints = true, f.Symbols, f.Data[1:], f.Hints
	code(c, &v)
	return v
}

// answer asks a well-formed question of a VM, and writes what it says.
func (c *coder) answer(s Source, q Question) {
	subject, id, object := q.Subject.offset(), q.Subject.value(), frontend.ObjectID(q.Subject.value())
	switch q.Topic {
	case aboutJob:
		job := s.Job()
		write(c, (*coder).job, identifiedJob{job, s.Identity(job.Body.Method.Holder.Offset)}, true)
	case aboutSite:
		site, ok := s.Site(id, q.Number)
		write(c, (*coder).site, site, ok)
	case aboutTrust:
		write(c, (*coder).trust, s.Trust(id, q.Number), true)
	case aboutBody:
		body, ok := s.Body(subject)
		write(c, (*coder).bodyHeader, body, ok)
	case aboutDetails:
		write(c, (*coder).bytecode, bytecode{s.Details(id), s.Program(id)}, true)
	case aboutProfile:
		write(c, (*coder).profile, s.Profile(id), true)
	case aboutClass:
		write(c, (*coder).identifiedClass, identifiedClass{s.Class(subject), s.Identity(subject)}, true)
	case aboutDeclared:
		class := s.Declared(subject, q.Text)
		write(c, (*coder).classOffset, class, class != 0)
	case aboutSubtype:
		write(c, (*coder).flag, s.IsSubtype(subject, q.Other.offset()), true)
	case aboutSelection:
		m, ok := s.Select(subject, q.Other.offset())
		write(c, (*coder).method, m, ok)
	case aboutBootField:
		class, member, _ := strings.Cut(q.Text, ".")
		name, descriptor, _ := strings.Cut(member, ".")
		offset, ok := s.BootField(class, name, descriptor)
		write(c, number, offset, ok)
	case aboutRoot:
		write(c, (*coder).object, s.ObjectIn(subject), true)
	case aboutMirror:
		write(c, (*coder).object, s.MirrorOf(subject), true)
	case aboutContent:
		require(len(q.Text) == 1 && q.Number >= 0)
		bits, held, _ := s.Read(object, q.Number, layout.Kind(q.Text[0]), true)
		write(c, (*coder).content, content{bits, held}, true)
	case aboutTarget:
		m, ok := s.TargetOf(object)
		write(c, (*coder).method, m, ok)
	case aboutIdentity:
		class := classByIdentity(s, q)
		write(c, (*coder).classOffset, class, class != 0)
	}
}

// classByIdentity finds a receiver's class by its identity. Any will do, since code tests for
// it and asks all that it relies on. The one with the same number is likeliest to suit.
func classByIdentity(s Source, q Question) (match layout.Offset) {
	for _, class := range s.Receivers() {
		if identity := s.Identity(class); string(identity[:]) == q.Text && (match == 0 || int32(class) == q.Number) {
			match = class
		}
	}
	if match == 0 && len(q.Text) == len(Identity{}) { // this VM's profile may not have got so far
		return s.ClassByIdentity(Identity([]byte(q.Text)))
	}
	return match
}
