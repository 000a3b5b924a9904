package classloader

import (
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// Resolve resolves an entry of a constant pool (JVMS 5.4.3). For a
// field or method, the result's Class is the one that the entry names.
func (r *Registry) Resolve(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	for {
		if constant, resolved := p.Get(index); resolved {
			return constant, r.rethrowFailure(t, p, index, constant)
		}
		reshapes := r.Space.Reshapes
		constant, err := r.resolve(t, p, index)
		constant, err = r.recordFailure(t, p, constant, err)
		if err == nil && (reshapes == r.Space.Reshapes || p.File.Tag(index) == classfile.TagDynamic) { // a bootstrap method runs once
			err = p.Set(index, constant)
		}
		if err != nil {
			return model.Constant{}, err
		}
	}
}

// recordFailure stores a LinkageError as the result, since every later resolution must fail the same way.
func (r *Registry) recordFailure(t *thread.Thread, p *model.Pool, constant model.Constant, err error) (model.Constant, error) {
	if err == nil {
		return constant, nil
	}
	r.Java.Raise(t, err)
	if !r.known.LinkageError.IsInstance(t.Pending()) {
		return model.Constant{}, model.ErrPending
	}
	p.Failed.Store(true)
	failure, err := p.NewRoot(t.Catch())
	return model.Constant{Failure: failure, Thrown: new(atomic.Bool)}, err
}

func (r *Registry) rethrowFailure(t *thread.Thread, p *model.Pool, index uint16, constant model.Constant) error {
	if constant.Failure == 0 {
		return nil
	}
	first := constant.Failure.Get()
	class := r.Space.ClassOf(first)
	if !constant.Thrown.Swap(true) || !class.Loader().IsBoot() {
		return t.Throw(first)
	}
	// A copy has the trace of this attempt.
	again := model.Throwable(class.Name()).With("%s", constantName(p.File, index))
	if message := first.Ref(r.known.ThrowableMessage); message != model.Null {
		again.Message = r.Heap.Text(message)
	}
	if cause := first.Ref(r.known.ThrowableCause); cause != first {
		again.Cause = t.Hold(cause)
	}
	return again
}

// constantName is the message of a repeated failure whose first exception had none. A member and a call site have no such name.
func constantName(file *classfile.File, index uint16) (name string) {
	switch file.Tag(index) {
	case classfile.TagClass:
		name = file.ClassName(index)
	case classfile.TagMethodType:
		name = file.MethodType(index)
	case classfile.TagMethodHandle:
		_, member := file.MethodHandle(index)
		_, name, _ = file.MemberRef(member)
	case classfile.TagDynamic:
		_, name, _ = file.Dynamic(index)
	}
	return name
}

func (r *Registry) resolve(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	switch tag := p.File.Tag(index); tag {
	case classfile.TagClass:
		named, err := r.Load(t, p.Class.Loader(), p.File.ClassName(index))
		if err != nil {
			return model.Constant{}, err
		}
		return model.Constant{Class: named, Object: named.MirrorRoot()}, r.checkClassReference(p.Class, named)
	case classfile.TagFieldref, classfile.TagMethodref, classfile.TagInterfaceMethodref:
		return r.resolveMember(t, p, index, tag)
	}
	return r.resolveValue(t, p, index)
}

func (r *Registry) resolveMember(t *thread.Thread, p *model.Pool, index uint16, tag classfile.Tag) (model.Constant, error) {
	classIndex, name, descriptor := p.File.MemberRef(index)
	class, err := r.Resolve(t, p, classIndex)
	if err != nil {
		return model.Constant{}, err
	}
	constant := model.Constant{Class: class.Class}
	if tag == classfile.TagFieldref {
		constant.Field, err = r.resolveField(t, p.Class, class.Class, name, descriptor)
	} else if err = CheckMethodHolder(class.Class, tag == classfile.TagInterfaceMethodref); err == nil {
		constant.Method, err = r.ResolveMethod(t, p.Class, class.Class, name, descriptor)
	}
	return constant, err
}

// CheckMethodHolder checks that a method reference names the sort of type that it says.
func CheckMethodHolder(named *model.Class, wantInterface bool) error {
	switch {
	case named.IsInterface() == wantInterface:
		return nil
	case wantInterface:
		return model.IncompatibleClassChangeError.With("Found class %s, but interface was expected", named)
	}
	return model.IncompatibleClassChangeError.With("Found interface %s, but class was expected", named)
}

// ResolveFieldHandle is resolveField for a method handle, whose access the JDK checks and reports itself.
func (r *Registry) ResolveFieldHandle(from, named *model.Class, name, descriptor string) (*model.Field, error) {
	f := FindField(named, name, descriptor)
	switch {
	case f == nil:
		return nil, model.NoSuchField(named, name, descriptor)
	case from == nil:
		return f, nil
	}
	return f, r.constrainField(from, f)
}

// resolveField looks a field up in named, for the use of from.
func (r *Registry) resolveField(t *thread.Thread, from, named *model.Class, name, descriptor string) (*model.Field, error) {
	f := FindField(named, name, descriptor)
	if f == nil {
		return nil, model.NoSuchField(named, name, descriptor)
	}
	if ok, err := r.canAccessMember(t, from, named, f.Class(), f.Flags); err != nil {
		return nil, err
	} else if !ok && !r.relaxesAccess(from, f.Class()) {
		return nil, memberDenial(from, f.Class(), f.Flags, "field "+f.Class().String()+"."+name)
	}
	return f, r.constrainField(from, f)
}

// ResolveMethod looks a method up in named, for the use of from. With from nil, nothing is checked.
func (r *Registry) ResolveMethod(t *thread.Thread, from, named *model.Class, name, descriptor string) (*model.Method, error) {
	m := FindMethod(named, name, descriptor)
	if m == nil {
		return nil, model.NoSuchMethod(named, name, descriptor)
	}
	if from == nil || named.IsArray() && name == "clone" {
		return m, nil
	}
	if ok, err := r.canAccessMember(t, from, named, m.Class(), m.Flags); err != nil {
		return nil, err
	} else if !ok && !r.relaxesAccess(from, m.Class()) {
		return nil, memberDenial(from, m.Class(), m.Flags, "method '"+m.External()+"'")
	}
	return m, r.constrainMethod(from, named, m)
}

// CheckStatic checks that a method is static exactly if its use needs it to be.
func CheckStatic(m *model.Method, wantStatic bool) error {
	switch {
	case m.IsStatic() == wantStatic:
		return nil
	case wantStatic:
		return model.IncompatibleClassChangeError.With("Expected static method '%s'", m.External())
	}
	return model.IncompatibleClassChangeError.With("Expecting non-static method '%s'", m.External())
}

// ClassAt returns the class that an entry of one of c's files names, for reflection.
// It does not need c to be linked, and checks no access.
func (r *Registry) ClassAt(t *thread.Thread, c *model.Class, file *classfile.File, index uint16) (*model.Class, error) {
	if index == file.This {
		return c, nil
	}
	return r.Load(t, c.Loader(), file.ClassName(index))
}
