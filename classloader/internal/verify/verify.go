// Package verify proves that a class's bytecode is type safe (JVMS 4.10), and
// removes subroutines from old classes so that nothing else has to know of them.
//
// There are two verifiers, which share one abstract interpreter (execute.go).
// Type checking (typecheck.go) makes one pass and holds the code to the frames in
// its StackMapTable. Type inference (infer.go), for files older than version 50,
// computes those frames by dataflow. A file of version 50 passes if either accepts it.
//
// HotSpot's two verifiers differ in small ways from the specification and from
// each other. Existing class files were tested against them, so this package does
// as they do; each test of the field "inferring" marks such a place. That includes
// when to load a class, because a class that is missing is only an error if the
// verifier asks for it.
//
// Time and memory are bounded for any input: see limits.go.
package verify

import (
	"sync"

	"github.com/troupe-vm/troupe/internal/classfile"
)

// Environment answers questions on behalf of the class being verified.
type Environment interface {
	// Current returns the class being verified.
	Current() Class
	// Load loads a class through the current class's defining loader, without
	// linking it. The name is never that of an array or of the current class.
	Load(name string) (Class, error)
	// SamePackage reports whether c is in the current class's run-time package.
	SamePackage(c Class) bool
}

// Class is a loaded class or interface. Two values must be equal, under ==, exactly
// when they stand for the same class.
type Class interface {
	// Name returns the internal name. For a hidden class it must differ from the
	// name in the file, by which other constants may mean another class.
	Name() string
	// File returns the class file.
	File() *classfile.File
	// Super returns the superclass, or a nil interface for java/lang/Object.
	Super() Class
}

// Verify checks every method of f, which must have passed the format checks.
//
// An error from env.Load is returned as it is. Any other is a *classfile.Error:
// a VerifyError, or a ClassFormatError for a malformed table.
func Verify(f *classfile.File, env Environment) error {
	c := newClass(f, env)
	defer c.recycle()
	if f.Major >= classfile.Java6 {
		err := c.eachMethod((*method).typeCheck)
		if f.Major > classfile.Java6 || !c.mayFailOver {
			return err
		}
	}
	c.inferring = true
	return c.eachMethod(func(m *method) { m.infer() })
}

// class is the state that the methods of one class share.
type class struct {
	file *classfile.File
	// env is nil when only the flow of control is wanted. Every reference then
	// has the type of null, which fits anywhere and needs no class loaded.
	env         Environment
	inferring   bool
	current     vtype
	mayFailOver bool // type checking has failed in a way that inference may overrule
	stepsLeft   int

	names       []string          // by nameID
	ids         map[string]nameID // the inverse
	loaded      map[nameID]Class
	joined      map[Class]nameID     // classes that were found as a common superclass
	signatures  map[string]signature // by descriptor
	members     map[uint16]*member   // by constant pool index
	memberStore []member
	typeStore   []vtype         // for the parameters of signatures
	supers      map[string]bool // the names of the superclasses
	declared    map[Class]map[memberKey]uint16
	spareFrame  frame // lends its storage to each method in turn
	spareMethod method
	spareMaps   []stackMap // likewise
}

// spareClasses saves making the tables anew for each class, which would be a third of all that loading allocates.
var spareClasses = sync.Pool{New: func() any {
	return &class{
		ids: map[string]nameID{}, loaded: map[nameID]Class{}, joined: map[Class]nameID{}, supers: map[string]bool{},
		signatures: map[string]signature{}, members: map[uint16]*member{}, declared: map[Class]map[memberKey]uint16{},
	}
}}

// recycle gives up c, whose results must not be used afterwards.
func (c *class) recycle() {
	const mostKept = 1 << 10 // clearing a map takes as long as it has ever been large
	if len(c.ids)+len(c.members) > mostKept || cap(c.spareMaps) > mostKept {
		return
	}
	clear(c.ids)
	clear(c.supers)
	clear(c.loaded)
	clear(c.joined)
	clear(c.signatures)
	clear(c.members)
	clear(c.declared)
	clear(c.names)
	clear(c.memberStore)
	*c = class{
		ids: c.ids, loaded: c.loaded, joined: c.joined, signatures: c.signatures, members: c.members, declared: c.declared,
		names: c.names[:0], memberStore: c.memberStore[:0], typeStore: c.typeStore[:0], spareFrame: c.spareFrame, spareMaps: c.spareMaps, supers: c.supers,
	}
	spareClasses.Put(c)
}

func newClass(f *classfile.File, env Environment) *class {
	c, _ := spareClasses.Get().(*class)
	c.file, c.env, c.current, c.stepsLeft = f, env, nullType, baseSteps+stepsPerByte*f.Size()
	c.names = append(c.names, wellKnownNames[:]...)
	for id := idObject; int(id) < len(wellKnownNames); id++ {
		c.ids[c.names[id]] = id
	}
	if env != nil {
		c.current = c.classType(env.Current().Name())
		c.loaded[c.current.name()] = env.Current()
	}
	return c
}

// eachMethod visits the methods that have code, until one fails.
func (c *class) eachMethod(visit func(*method)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	m := &c.spareMethod
	for i := range c.file.Methods {
		info := &c.file.Methods[i]
		if code, ok := c.file.Code(info); ok {
			*m = method{
				class: c, index: i, info: info, code: code, bci: nowhere, slotsLeft: maxSlots,
				frame: frame{locals: c.spareFrame.locals[:0], stack: c.spareFrame.stack[:0]},
			}
			visit(m)
			c.spareFrame = m.frame
		}
	}
	return nil
}
