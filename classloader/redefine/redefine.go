// Package redefine replaces the code of loaded classes while the program runs.
//
// [Redefiner.Replace] takes a set of classes with their new files. It parses, compares
// and verifies all of them while the world runs, and then stops it to commit. So either
// every class changes at one instant, or the result is a [*Refusal], whose Kind is the
// JVMTI error, and nothing has changed. Any number of threads may call it at once.
//
// A class, a method and a field each keep their identity. Whatever points to one (a
// dispatch table, a resolved constant, a JNI ID, a method handle) therefore needs no
// repair. A method whose code has changed just loses its model.Body, and makes another
// at its next call. The old body is then obsolete (model.Body.Obsolete). Frames finish
// in it, with the constant pool that it was made from, so a frame's bytecode, lines and
// variables are those of its Body.File and not of its class's.
//
// A method whose code is equivalent keeps its body, with its compiled code and profile.
// Only that body's File, Member and Bytecode change.
//
// [Modifiable] says which classes can be replaced, and [Redefiner.Replaced] hears of
// each one that has been.
package redefine

import (
	"errors"
	"slices"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Interpreter is what a replacement asks of the interpreter, with the world stopped.
type Interpreter interface {
	// Unquicken makes the chosen instructions resolve again, and reports whether it chose any.
	Unquicken(body *model.Body, chosen func(*ir.Instr) bool) bool
}

// Compiler is what a replacement asks of the JIT, with the world stopped.
type Compiler interface {
	// InvalidateBodies invalidates the code that compiled or inlined a chosen body, or
	// that has relied on a broken model.Belief.
	InvalidateBodies(why string, chosen func(*model.Body) bool)
}

// Redefiner replaces classes of one VM. Its exported fields are set before it first does.
type Redefiner struct {
	Compiler Compiler // nil if there is none
	// Replaced, if not nil, hears of each class of a set once all are in force. The
	// world is still stopped, so it must not run Java code or allocate.
	Replaced func(t *thread.Thread, c *model.Class)

	classes     *classloader.Registry
	space       *model.Space
	interpreter Interpreter
}

// New returns the Redefiner of a registry's classes.
func New(classes *classloader.Registry, interpreter Interpreter) *Redefiner {
	return &Redefiner{classes: classes, space: classes.Space, interpreter: interpreter}
}

// Change gives a class a new class file, which the class keeps.
type Change struct {
	Class *model.Class
	Bytes []byte
}

// Modifiable reports whether c can be replaced at all.
func Modifiable(c *model.Class) bool {
	return c.File != nil && !c.Hidden && (c.Name != "jdk/internal/vm/Continuation" || !c.Loader.IsBoot())
}

// Replace makes all the changes or none. If a class is named twice, the last change
// wins. It is a safepoint, and verification may run class loaders. It leaves no
// exception pending, and returns nil or a *Refusal.
func (r *Redefiner) Replace(t *thread.Thread, changes []Change) error {
	defer t.Leave(t.Scope())
	for _, change := range changes {
		if !Modifiable(change.Class) {
			return refuse(Unmodifiable, change.Class, "it cannot be modified")
		}
		t.Hold(change.Class.Mirror())
	}
	var classes []*model.Class
	versions := classloader.Versions{}
	for _, change := range changes {
		file, err := r.parse(change)
		if err != nil {
			return err
		}
		if versions[change.Class] == nil {
			classes = append(classes, change.Class)
		}
		versions[change.Class] = file
	}
	for _, c := range classes {
		file, err := r.classes.Verify(t, c, versions)
		if err != nil {
			return r.unverified(t, c, err)
		}
		versions[c] = file
	}
	if len(classes) > 0 {
		t.Exclusively(func() { r.commit(t, classes, versions) })
	}
	return nil
}

// parse returns a file that c may be given, if it verifies.
func (r *Redefiner) parse(change Change) (*classfile.File, error) {
	c := change.Class
	file, err := classfile.Parse(change.Bytes, classfile.Options{Preview: r.classes.Options.EnablePreview, Name: c.Name})
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		kind := BadFormat
		switch bad.Class {
		case classfile.UnsupportedClassVersionError:
			kind = BadVersion
		case classfile.NoClassDefFoundError:
			kind = WrongName
		}
		return nil, refuse(kind, c, "%s", bad.Message)
	}
	if file.Name() != c.Name {
		return nil, refuse(WrongName, c, "the file defines %s", model.Dotted(file.Name()))
	}
	return file, compare(c, file)
}

func (r *Redefiner) unverified(t *thread.Thread, c *model.Class, err error) error {
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		return refuse(FailsVerification, c, "it fails verification: %s", bad.Message)
	}
	thrown := r.classes.Catch(t, err).Get()
	kind, class := FailsVerification, r.space.ClassOf(thrown)
	if class.Name == string(model.OutOfMemoryError) {
		kind = OutOfMemory
	}
	return refuse(kind, c, "it fails verification: %s: %s", class, r.classes.Heap.Text(thrown.Ref(r.space.Known.ThrowableMessage)))
}

// commit puts the versions in force. The world is stopped.
func (r *Redefiner) commit(t *thread.Thread, classes []*model.Class, versions classloader.Versions) {
	var outdated bool
	for _, c := range classes {
		outdated = r.install(c, versions[c]) || outdated
	}
	if outdated && r.Compiler != nil {
		r.Compiler.InvalidateBodies("a class is redefined", func(b *model.Body) bool { return versions[b.Method.Class] != nil && b.Obsolete() })
	}
	r.countRedefinition(classes)
	for _, c := range classes {
		if r.Replaced != nil {
			r.Replaced(t, c)
		}
	}
}

// install gives c a new file, and reports whether that may outdate compiled code.
func (r *Redefiner) install(c *model.Class, file *classfile.File) (outdated bool) {
	same := newEquivalence(c.File, file)
	methods := make([]*model.Method, len(file.Methods))
	var changed []*model.Method
	for i := range file.Methods {
		member := &file.Methods[i]
		m := c.DeclaredMethod(file.Utf8(member.Name), file.Utf8(member.Descriptor))
		if methods[i] = m; !same.methods(m.Member(), member) {
			changed, m.Flags = append(changed, m), member.Flags
		}
	}
	if min(c.File.Major, file.Major) < classfile.Java9 && c.File.Major != file.Major {
		outdated = c.FinalsKept.Break() // any method of so old a class may write them
	}
	c.Redefine(file, methods, c.Fields)
	for _, m := range changed {
		outdated = r.retire(m) || outdated
	}
	for _, m := range methods {
		if body := m.Body.Load(); body != nil {
			body.ReadSource()
		}
	}
	return outdated
}

// retire makes m's next call take its new code, and reports whether compiled code may have the old.
func (r *Redefiner) retire(m *model.Method) bool {
	if m.Name == "sqrt" && m.Class.Loader.IsBoot() && m.Original.Holds() { // the interpreter's one intrinsic
		for body := range r.space.Bodies.All() {
			r.interpreter.Unquicken(body, func(in *ir.Instr) bool { return in.Op == ir.InvokeStatic })
		}
	}
	intrinsic := m.Original.Break()
	return r.space.Retire(m) != nil || intrinsic
}

// countRedefinition tells java.lang.Class to drop what it has cached of the classes'
// members and annotations. Subclasses inherit those.
func (r *Redefiner) countRedefinition(classes []*model.Class) {
	count := r.space.Known.Class.Field("classRedefinedCount")
	for c := range r.space.Classes.All() {
		if mirror := c.Mirror(); mirror != model.Null && slices.ContainsFunc(classes, c.IsSubtypeOf) {
			count.Set(mirror, count.Get(mirror)+1)
		}
	}
}
