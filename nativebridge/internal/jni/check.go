package jni

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

// checker is a thread's state under -Xcheck:jni. A mistake that would corrupt
// memory ends the VM, and any other is a warning. The messages begin as HotSpot's do.
type checker struct {
	*Env
	function *function // that is being served
	// unchecked is the call of a Java method after which C has yet to look for an exception.
	unchecked string
	frames    []frameBudget
	nextFrame model.Handle // where the last native call's references ended
}

// serveChecked checks a call of any JNIEnv function, and then runs it.
func (b *Bridge) serveChecked(fn *function, args arguments) model.Value {
	e := b.Current()
	if e == nil {
		b.abort(fatalPrefix + "Using JNIEnv in non-Java thread, in " + fn.name)
		return 0
	}
	c := e.checker
	outer := c.function
	c.function = fn
	e.t.AcquireAccess()
	if args.addr(0) != e.t.Env {
		c.fail("Using JNIEnv in the wrong thread")
	}
	c.checkState()
	c.checkArguments(args)
	e.t.ReleaseAccess()
	result := e.serve(fn, args)
	c.function = outer
	if strings.HasPrefix(fn.name, "Call") {
		c.unchecked = fn.name
	}
	return result
}

func (c *checker) fail(format string, args ...any) {
	c.fatal("%s, in %s", fmt.Sprintf(format, args...), c.function.name)
}

// warn is silent about the JDK's own libraries, which the user cannot change.
func (c *checker) warn(format string, args ...any) {
	if top := c.t.Top(); top.Body == nil || !top.Method().IsNative() || !top.Method().Class().Trusted || c.inLibraryLoad() {
		c.report("WARNING in native method: " + fmt.Sprintf(format, args...))
	}
}

func (c *checker) inLibraryLoad() bool { return c.t.Top().Method().Class().Name() == nativeLibraries }

func (c *checker) checkState() {
	fn := c.function
	if c.t.HasPins() && fn.traits&whileCritical == 0 {
		c.warn("JNI call made inside a critical region, in %s", fn.name)
	}
	switch {
	case strings.HasPrefix(fn.name, "Exception"):
	case fn.traits&whilePending != 0:
		return
	case c.t.Pending() != model.Null:
		c.warn("JNI call made with exception pending: %s, in %s", c.t.Space.ClassOf(c.t.Pending()), fn.name)
	case c.unchecked != "":
		c.warn("JNI call made without checking exceptions when required to from %s, in %s", c.unchecked, fn.name)
	}
	c.unchecked = ""
}

func (c *checker) checkArguments(args arguments) {
	for i, expected := range []byte(c.function.parameters) {
		switch h := args.handle(i + 1); expected {
		case plainParameter:
		case nullableParameter:
			c.checkReference(h)
		case localParameter:
			c.checkDeleted(h, localRef, "local")
		case globalParameter:
			c.checkDeleted(h, globalRef, "global")
		case weakParameter:
			c.checkDeleted(h, weakRef, "weak global")
		case methodParameter, staticMethod:
			c.checkMethod(args, i+1, expected == staticMethod)
		case fieldParameter, staticField:
			c.checkField(args, expected == staticField)
		default:
			c.checkObject(h, expected)
		}
	}
}

// checkReference accepts null.
func (c *checker) checkReference(h model.Handle) {
	if h != 0 && c.refTypeOf(h) == invalidRef {
		c.fail("Bad global or local ref passed to JNI: it is stale, deleted or another thread's")
	}
}

func (c *checker) checkDeleted(h model.Handle, expected refType, name string) {
	if h != 0 && c.refTypeOf(h) != expected {
		c.fail("Invalid %s JNI handle passed", name)
	}
}

func (c *checker) checkObject(h model.Handle, expected byte) {
	c.checkReference(h)
	if h.Get() == model.Null {
		c.fail("Null object passed to JNI")
	}
	known, class := &c.t.Space.Known, c.t.Space.ClassOf(h.Get())
	switch {
	case expected == classParameter && class != known.Class:
		c.fail("JNI received a class argument that is not a class: a %s", class)
	case expected == stringParameter && class != known.String:
		c.fail("JNI string operation received a non-string: a %s", class)
	case expected == throwableParameter && !class.IsSubtypeOf(known.Throwable):
		c.fail("JNI received an object that is not a Throwable: a %s", class)
	case expected != arrayParameter && expected != primitiveArray && expected != kindArray:
	case !class.IsArray():
		c.fail("Non-array passed to JNI array operations: a %s", class)
	case expected == primitiveArray && class.Element().Primitive == 0,
		expected == kindArray && class.Element().Kind() != c.function.kind:
		c.fail("Array element type mismatch in JNI: a %s", model.ExternalType(class.Name()))
	}
}

// subject is the class of the object that a function is given first, or the class that it is given.
func (c *checker) subject(args arguments) *model.Class {
	if c.function.parameters[0] == classParameter {
		return c.class(args, 1)
	}
	return c.t.Space.ClassOf(args.ref(1))
}

func (c *checker) checkMethod(args arguments, at int, static bool) {
	m := c.b.ids.method(args.addr(at))
	switch kind := c.function.kind; {
	case m == nil:
		c.fail("Invalid method ID passed to JNI")
	case m.IsStatic() != static || !c.subject(args).IsSubtypeOf(m.Class()):
		c.fail("Wrong object class or methodID passed to JNI call: %s on %s", m.External(), c.subject(args))
	case strings.HasPrefix(c.function.name, "NewObject"):
		if !m.IsConstructor() {
			c.fail("Wrong methodID passed to JNI call: %s is not a constructor", m.External())
		}
	case kind != m.Result() && kind != layout.Void: // ignoring a result does no harm
		c.fail("Wrong result type in JNI call of %s", m.External())
	}
}

func (c *checker) checkField(args arguments, static bool) {
	f := c.b.ids.field(fieldID(args.Arg(2)))
	switch {
	case f == nil:
		c.fail("Wrong field ID passed to JNI")
	case f.IsStatic() != static || !c.subject(args).IsSubtypeOf(f.Class()):
		c.fail("Wrong field ID passed to JNI: %s.%s on %s", f.Class(), f.Name(), c.subject(args))
	case f.Kind() != c.function.kind:
		c.fail("Field type mismatch in JNI get/set field operations: %s %s.%s", model.ExternalType(f.Descriptor()), f.Class(), f.Name())
	case f.Kind() == layout.Ref && strings.HasPrefix(c.function.name, "Set"):
		c.checkValue(args.handle(3), f.Class(), f.Descriptor())
	}
}

// checkValue checks a reference that is to be stored in a variable of a class's.
func (c *checker) checkValue(h model.Handle, in *model.Class, descriptor string) {
	c.checkReference(h)
	name := descriptor
	if descriptor[0] == 'L' {
		name = descriptor[1 : len(descriptor)-1]
	}
	// A check must not load classes.
	class := in.Loader().Find(name)
	if class == nil && strings.HasPrefix(name, "java/") {
		class = c.b.vm.Classes.Boot.Find(name)
	}
	if class != nil && h.Get() != model.Null && !class.IsInstance(h.Get()) {
		c.fail("Wrong type passed to JNI: a %s for a %s", c.t.Space.ClassOf(h.Get()), class)
	}
}

// endNativeCall checks the state in which a native method has returned.
func (c *checker) endNativeCall(m *model.Method, result model.Handle) {
	outer := c.function
	c.function, c.unchecked = &function{name: "the return from " + m.Name()}, ""
	if c.t.HasPins() {
		c.warn("%s has returned inside a critical region", m.Name())
	}
	if m.Result() == layout.Ref && c.t.Pending() == model.Null {
		c.checkValue(result, m.Class(), classfile.Result(m.Descriptor()))
	}
	c.function, c.nextFrame = outer, model.Handle(c.t.OpenScope())
}

// frameBudget counts the local references of one frame, to find a leak.
type frameBudget struct {
	frame          uint64
	live, capacity int
}

const (
	// defaultCapacity is what JNI guarantees, and as much again as HotSpot lets pass.
	defaultCapacity = 16 + 32
	// staleWindow is how many slots successive native calls rotate through, and
	// keptLocals how many a frame takes before it reuses any. A stale
	// reference then finds its slot empty, and not holding another object.
	staleWindow = 1 << 10
	keptLocals  = 1 << 16
)

// budget returns the current frame's budget.
func (c *checker) budget() *frameBudget {
	c.frames = slices.DeleteFunc(c.frames, func(b frameBudget) bool { return b.frame > c.LocalFrame })
	if n := len(c.frames); n == 0 || c.frames[n-1].frame != c.LocalFrame {
		c.frames = append(c.frames, frameBudget{frame: c.LocalFrame, capacity: defaultCapacity})
	}
	return &c.frames[len(c.frames)-1]
}

func (c *checker) countLocal() {
	b := c.budget()
	b.live++
	if b.live > b.capacity && c.function != nil {
		c.warn("JNI local refs: %d, exceeds capacity: %d, in %s. Local references are leaking", b.live, b.capacity, c.function.name)
		b.capacity *= 8
	}
}

func (c *checker) allowLocals(count int32) {
	b := c.budget()
	b.capacity = max(b.capacity, b.live+int(count)+defaultCapacity)
}

// beginNativeCall moves the top of the handles past those of the last native call.
func (c *checker) beginNativeCall() {
	top := model.Handle(c.t.OpenScope())
	c.budget() // drops the budgets of earlier calls
	c.t.Hold(model.Null)
	if c.nextFrame-top < staleWindow*model.HandleSize && c.hasRoomFor(16*keptLocals) {
		for model.Handle(c.t.OpenScope()) < c.nextFrame {
			c.t.Hold(model.Null)
		}
	}
	c.unchecked = ""
}

// keepsSlots reports whether the slots of the current frame's dead references stay out of use.
func (e *Env) keepsSlots() bool {
	return e.checker != nil && model.Handle(e.t.OpenScope())-e.frameStart() < keptLocals*model.HandleSize
}
