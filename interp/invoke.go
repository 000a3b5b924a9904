package interp

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// invoke makes a resolved call.
func (a *activation) invoke(f thread.Frame, in *ir.Instr, site model.Constant) (err error) {
	m := site.Method
	if m.IsStatic() && !in.OnHandle() {
		return a.call(f, m)
	}
	receiver := a.ref(f, in.Receiver())
	if receiver == model.Null {
		return errNull
	}
	switch class := a.Space.ClassOf(receiver); {
	case in.Op == ir.InvokeLinked:
	case in.Op == ir.InvokeInterface && !class.IsSubtypeOf(site.Class):
		err = classloader.NotImplemented(class, site.Class)
	case in.Op != ir.InvokeSpecial:
		m, err = classloader.Select(class, m)
	case class.Finalizes && registersFinalizer(f.Method(), m):
		err = a.RegisterFinalizer(a.t, receiver)
	}
	if err != nil {
		return err
	}
	return a.call(f, m)
}

// registersFinalizer reports whether a call is the one where an object is registered
// for finalization: the super() of the topmost class that has a finalizer.
// Only such classes then pay for it, and Object's constructor stays empty.
func registersFinalizer(caller, callee *model.Method) bool {
	if !caller.Class().Finalizes || !caller.IsConstructor() || !callee.IsConstructor() || callee.Class() != caller.Class().Super() {
		return false
	}
	for c := callee.Class(); c != nil; c = c.Super() {
		if c.Finalizes {
			return false
		}
	}
	return true
}

// RegisterFinalizer has object's finalize method run once it is unreachable.
func (e *Engine) RegisterFinalizer(t *thread.Thread, object model.Ref) error {
	_, err := e.Classes.CallStatic(t, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", t.Hold(object))
	return err
}

// link is the slow path of the method handle linkers.
func (a *activation) link(f thread.Frame, in *ir.Instr) error {
	if in.Op == ir.LinkToNative {
		if a.Downcall == nil {
			return model.UnsupportedOperationException.With("foreign downcalls are not available")
		}
		result, err := a.Downcall(a.t, a.ref(f, in.B), a.t.ArgsAt(f.FP.Plus(in.Receiver())))
		return a.produce(f, layout.Long, result, err)
	}
	receiver := a.ref(f, in.Receiver())
	if receiver == model.Null {
		return errNull
	}
	m, err := classloader.Select(a.Space.ClassOf(receiver), a.Space.MethodAt(layout.Offset(a.ref(f, in.B).Int(layout.MemberTarget))))
	if err != nil {
		return err
	}
	return a.call(f, m)
}

func (a *activation) callNative(f thread.Frame) error {
	m := f.Method()
	if f.Body.Native.Load() == 0 {
		if f.Body.Failure() != nil {
			return f.Body.Failure()
		}
		if f.Body.Flags&classfile.AccAbstract != 0 {
			return a.abstractMethod(f)
		}
		native, err := a.Bind(a.t, m)
		if err != nil {
			return err
		}
		f.Body.Native.Store(a.natives.Add(&native))
	}
	id := f.Body.Native.Load()
	if id == 0 {
		return nil // it has just been unbound: try again
	}
	result, err := (*a.natives.Get(id))(a.t, a.t.ArgsAt(f.FP.Plus(f.Body.Local(0))))
	return a.produce(f, layout.Kind(f.Instr().Aux), result, err)
}

func (a *activation) abstractMethod(f thread.Frame) error {
	m := f.Method()
	if _, err := classloader.Select(a.Space.ClassOf(a.ref(f, f.Body.Local(0))), m); err != nil {
		return err
	}
	return model.AbstractMethodError.With("'%s'", m.External())
}
