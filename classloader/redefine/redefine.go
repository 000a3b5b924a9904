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
// With -XX:+EnableExtendedHCR members may also come and go: see reshape.go. One that is
// removed keeps its identity too, and has it again if it comes back.
//
// # Example
//
// Greeter has the methods greet and name, and a new file changes only greet. One thread is inside greet, and
// the compiled code of main has inlined it.
//
//  1. With the world running, compare (compare.go) checks that the differences are allowed, and the
//     file is verified as if the whole set were in force.
//  2. With the world stopped, a plan (plan.go) matches old members to new ones. The constants of name have
//     other indexes now but the same meaning, so its code is equivalent (equivalent.go).
//  3. commit (commit.go) gives Greeter the new file and a new constant pool, takes greet's body away, and has
//     the JIT invalidate main's code. Nothing in this step can fail.
//  4. The thread finishes the old greet. The next call finds no body, and lowers the new bytecode.
//  5. A later redefinition frees the old body and its pool, once no frame uses them (sweep.go).
//
// If the file also added a field, step 3 would begin with a full collection that makes every Greeter larger
// (migrate.go). If it added a virtual method, it would end by rebuilding the dispatch tables of Greeter and
// its subtypes (reshape.go).
//
// [Modifiable] says which classes can be replaced, and [Redefiner.Replaced] reports each one that has been.
package redefine

import (
	"errors"
	"iter"
	"sync"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/events"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Interpreter is what a replacement asks of the interpreter, with the world stopped.
type Interpreter interface {
	// Unquicken makes the chosen instructions resolve again, and reports whether it chose any.
	Unquicken(body *model.Body, chosen func(*ir.Instr) bool) bool
	// Free frees an obsolete body that no frame runs.
	Free(body *model.Body)
	// NoteSuspended makes Body.Suspended exact, given every object in the heap.
	NoteSuspended(t *thread.Thread, objects iter.Seq[model.Ref]) error
}

// Compiler is what a replacement asks of the JIT, with the world stopped.
type Compiler interface {
	// InvalidateBodies invalidates the code that compiled or inlined a chosen body, or
	// that has relied on a broken model.Dependency.
	InvalidateBodies(reason string, chosen func(*model.Body) bool)
	InvalidateOptimized(reason string)
	// Reclaim frees discarded code that no frame is in, and what belongs to the dead bodies.
	// It returns the bytes of code that it has kept because of Body.Suspended.
	Reclaim(threads *thread.Group, dead map[*model.Body]bool) int
}

// Redefiner replaces classes of one VM. Set its exported fields before the first Replace.
type Redefiner struct {
	Compiler Compiler // nil if there is none
	// Replaced is published for each class of a set, once all are in force. The world
	// is still stopped, so a listener must not run Java code or allocate.
	Replaced events.Topic[Replacement]
	// Swept is published in the same way, when old versions have been released.
	Swept events.Topic[struct{}]

	classes       *classloader.Registry
	space         *model.Space
	interpreter   Interpreter
	oldVersions   oldVersions
	committing    sync.RWMutex                   // see Without
	removedFields map[*model.Field]*removedField // changed only with the world stopped
}

// Replacement says that a thread has redefined a class.
type Replacement struct {
	Thread *thread.Thread
	Class  *model.Class
}

// New returns the Redefiner of a registry's classes.
func New(classes *classloader.Registry, interpreter Interpreter) *Redefiner {
	r := &Redefiner{classes: classes, space: classes.Space, interpreter: interpreter, removedFields: map[*model.Field]*removedField{}}
	r.space.Unloading.Listen(r.oldVersions.forget)
	r.space.Unloading.Listen(r.forgetRemovedFields)
	return r
}

// Change gives a class a new class file, which the class keeps.
type Change struct {
	Class *model.Class
	Bytes []byte
}

// Modifiable reports whether c can be replaced at all.
func Modifiable(c *model.Class) bool {
	return c.File() != nil && !c.Hidden && (c.Name() != "jdk/internal/vm/Continuation" || !c.Loader().IsBoot())
}

// Replace makes all the changes or none. If a class is named twice, the last change
// wins. It is a safepoint, and verification may run class loaders. It leaves no
// exception pending, and returns nil or a *Refusal.
func (r *Redefiner) Replace(t *thread.Thread, changes []Change) error {
	defer t.CloseScope(t.OpenScope())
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
	var u *update
	var err error
	tables := map[*model.Class]switchTables{}
	for _, c := range classes {
		if tables[c], err = r.makeSwitchTables(t, c, versions); err != nil {
			return err
		}
	}
	if !r.committing.TryRLock() {
		t.Blocking(r.committing.RLock)
	}
	t.StopTheWorld(func() {
		defer r.committing.RUnlock()
		r.sweep(t)
		u = r.newUpdate(t, classes, versions, tables)
		err = u.commit()
	})
	if err == nil {
		u.redirectHandles()
	}
	return err
}

// Without calls read while no class is replaced, for a goroutine that reads classes with no VM access.
// It reports false, and does not call it, if one is being replaced now.
func (r *Redefiner) Without(read func()) bool {
	if !r.committing.TryLock() {
		return false
	}
	defer r.committing.Unlock()
	read()
	return true
}

// parse returns a file that c may be given, if it verifies.
func (r *Redefiner) parse(change Change) (*classfile.File, error) {
	c := change.Class
	file, err := classfile.Parse(change.Bytes, classfile.Options{Preview: r.classes.Options.EnablePreview, Name: c.Name()})
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		kind := BadFormat
		switch bad.Class {
		case classfile.UnsupportedClassVersionError:
			kind = BadVersion
		case classfile.NoClassDefFoundError:
			kind = WrongName
		}
		if bad.InCode && c.Loader().IsBoot() && !r.classes.Options.VerifyAll {
			kind = FailsVerification // HotSpot does not check a boot class's format, so its verifier finds the fault
		}
		return nil, refuse(kind, c, "%s", bad.Message)
	}
	if file.Name() != c.Name() {
		return nil, refuse(WrongName, c, "the file defines %s", model.Dotted(file.Name()))
	}
	return file, compare(c, file, rulesOf(r.classes.Options))
}

func (r *Redefiner) unverified(t *thread.Thread, c *model.Class, err error) error {
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		return refuse(FailsVerification, c, "it fails verification: %s", bad.Message)
	}
	thrown := r.classes.Catch(t, err).Get()
	kind, class := FailsVerification, r.space.ClassOf(thrown)
	if class.Name() == string(model.OutOfMemoryError) {
		kind = OutOfMemory
	}
	return refuse(kind, c, "it fails verification: %s: %s", class, r.classes.Heap.Text(thrown.Ref(r.space.Known.ThrowableMessage)))
}
