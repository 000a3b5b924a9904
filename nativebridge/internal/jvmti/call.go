package jvmti

import (
	"cmp"
	"errors"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// call is one call of a function by an agent. Its argument 0 is the jvmtiEnv.
type call struct {
	*Agents
	env   *env
	t     *thread.Thread // nil in a function that needs no VM access
	frame *gate.Frame
	// results are the objects that C is to get local references to. Those are made
	// last, once the handles that the function used have been freed.
	results []result
}

type result struct {
	at     *model.Handle
	object model.Handle
}

func (a *Agents) serve(number int, f *gate.Frame) {
	c := &call{Agents: a, env: a.envAt(mem.Addr(f.Arg(0))), frame: f}
	f.Return(uint64(c.serve(&a.functions[number])))
}

func (c *call) serve(fn *function) (s status) {
	switch {
	case !fn.when.allows(c.phaseOf(c.env)):
		return wrongPhase
	case c.env == nil:
		return invalidEnvironment
	case !c.env.has(fn.needs):
		return mustPossessCapability
	case fn.when&anyThread != 0:
		return c.run(fn)
	}
	caller := c.JNI.Current()
	if caller == nil || caller.Thread().StopsWorld() { // as in the callbacks of a collection or a heap walk
		return unattachedThread
	}
	c.t = caller.Thread()
	var objects []model.Ref
	caller.Serve(c.frame, func() {
		s = c.run(fn)
		for _, r := range c.results {
			objects = append(objects, r.object.Get())
		}
	}, func() {
		for i, r := range c.results {
			*r.at = caller.NewLocal(objects[i])
		}
	})
	return s
}

func (c *call) run(fn *function) status {
	for i, letter := range fn.parameters {
		if s := c.check(i+1, letter); s != ok {
			return s
		}
	}
	return fn.run(c)
}

// check tests an argument against its letter in function.parameters.
func (c *call) check(i int, letter rune) status {
	require := func(valid bool, otherwise status) status {
		if valid {
			return ok
		}
		return otherwise
	}
	known := &c.Space.Known
	switch letter {
	case 'p':
		return require(c.addr(i) != 0, nullPointer)
	case 'n':
		return require(c.int(i) >= 0, illegalArgument)
	case 'o':
		return require(c.ref(i) != model.Null, invalidObject)
	case 'c':
		return require(known.Class.IsInstance(c.ref(i)), invalidClass)
	case 'k':
		return cmp.Or(c.check(i, 'p'), c.check(i, 'c'))
	case 't':
		return require(c.handle(i) == 0 || known.Thread.IsInstance(c.ref(i)), invalidThread)
	case 'g':
		return require(c.isInstance(c.ref(i), "java/lang/ThreadGroup"), invalidThreadGroup)
	case 'u':
		if c.handle(i) == 0 {
			return nullPointer
		}
		return require(c.isInstance(c.ref(i), "java/lang/Module"), invalidModule)
	case 'm':
		return require(c.method(i) != nil, invalidMethodID)
	case 'b':
		if c.method(i) == nil {
			return invalidMethodID
		}
		return require(!c.method(i).IsNative(), nativeMethod)
	case 'f':
		return require(c.field(i) != nil, invalidFieldID)
	case 'r':
		return require(c.rawMonitor(i) != nil, invalidMonitor)
	}
	return ok
}

func (a *Agents) isInstance(object model.Ref, bootClass string) bool {
	class := a.Classes.Boot.Find(bootClass)
	return class != nil && class.IsInstance(object)
}

func (c *call) addr(i int) mem.Addr       { return mem.Addr(c.frame.Arg(i)) }
func (c *call) int(i int) int32           { return int32(c.frame.Arg(i)) }
func (c *call) long(i int) int64          { return int64(c.frame.Arg(i)) }
func (c *call) text(i int) string         { return c.addr(i).CString() }
func (c *call) handle(i int) model.Handle { return model.Handle(c.frame.Arg(i)) }
func (c *call) ref(i int) model.Ref       { return c.handle(i).Get() }
func (c *call) class(i int) *model.Class  { return c.Space.Mirrored(c.ref(i)) }

// method and field return nil for a member that a redefinition has removed.
func (c *call) method(i int) *model.Method {
	if m := c.JNI.Method(c.addr(i)); m != nil && (isStandIn(m) || isAt(m.Class().Methods.Slice(), m.Index, m)) {
		return m
	}
	return nil
}

func (c *call) field(i int) *model.Field {
	if f := c.JNI.Field(c.frame.Arg(i)); f != nil && isAt(f.Class().Fields.Slice(), f.Index, f) {
		return f
	}
	return nil
}

func isAt[M any](members []*M, index uint16, member *M) bool {
	return int(index) < len(members) && members[index] == member
}

// list returns the array in argument i, whose length is the argument before it.
func list[T any](c *call, i int) []T { return mem.Slice[T](c.addr(i), int(c.int(i-1))) }

// put stores a result through the pointer in argument i, unless that is null.
func put[T any](c *call, i int, value T) status {
	if at := c.addr(i); at != 0 {
		*mem.At[T](at) = value
	}
	return ok
}

// putText stores a new C string, or null for "".
func (c *call) putText(i int, text string) status {
	if c.addr(i) == 0 {
		return ok
	}
	return put(c, i, optionalText(text))
}

func (c *call) putObject(i int, object model.Ref) status {
	c.putReference(mem.At[model.Handle](c.addr(i)), object)
	return ok
}

// putReference arranges for a local reference to object to be stored at that address when the function returns.
func (c *call) putReference(at *model.Handle, object model.Ref) {
	c.results = append(c.results, result{at, c.t.Hold(object)})
}

// putList stores a length through argument i, and a new array through the next.
func putList[T any](c *call, i int, values []T) status {
	copy(putArray[T](c, i, len(values)), values)
	return ok
}

// putArray is putList for an array that the caller fills.
func putArray[T any](c *call, i, length int) []T {
	at := allocate(length * mem.SizeOf[T]())
	put(c, i, int32(length))
	put(c, i+1, at)
	return mem.Slice[T](at, length)
}

func (c *call) putObjects(i int, objects []model.Ref) status {
	put(c, i, int32(len(objects)))
	return put(c, i+1, c.objectArray(objects))
}

func (c *call) objectArray(objects []model.Ref) mem.Addr {
	at := allocate(len(objects) * model.HandleSize)
	for n, object := range objects {
		c.putReference(mem.At[model.Handle](at+mem.Addr(n*model.HandleSize)), object)
	}
	return at
}

func (c *call) putClasses(i int, classes []*model.Class) status {
	mirrors := make([]model.Ref, len(classes))
	for n, class := range classes {
		mirrors[n] = class.Mirror()
	}
	return c.putObjects(i, mirrors)
}

// allocate returns zeroed memory that an agent may Deallocate.
func allocate(size int) mem.Addr {
	at := gate.Malloc(max(size, 1))
	if at == 0 {
		panic("there is no C memory left for an agent's results")
	}
	clear(at.Bytes(size))
	return at
}

func newText(text string) mem.Addr {
	at := allocate(len(text) + 1)
	copy(at.Bytes(len(text)), text)
	return at
}

func optionalText(text string) mem.Addr {
	if text == "" {
		return 0
	}
	return newText(text)
}

// failure turns what Java code has thrown into a status, and drops the exception.
func (c *call) failure(err error) status {
	if err == nil {
		return ok
	}
	s := internalError
	if c.Classes.Throws(c.t, err, model.OutOfMemoryError) {
		s = outOfMemory
	} else if c.Classes.Throws(c.t, err, model.IllegalArgumentException) {
		s = illegalArgument
	}
	if errors.Is(err, model.ErrPending) {
		c.t.Catch()
	}
	return s
}
