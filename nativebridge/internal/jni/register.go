package jni

import (
	"regexp"
	"sync"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// registration is JNINativeMethod.
type registration struct{ name, descriptor, code mem.Addr }

func (e *Env) registerNatives(args arguments) (model.Value, error) {
	class := e.class(args, 1)
	foreign := e.rebindsJDK(class)
	for _, r := range mem.Slice[registration](args.addr(2), int(max(args.int(3), 0))) {
		name, descriptor := r.name.CString(), r.descriptor.CString()
		if foreign {
			e.b.vm.Log.Printf(logging.JNIResolve, logging.Warning,
				"Re-registering of platform native method: %s.%s%s from code in a different classloader", class, name, descriptor)
		}
		switch m := e.b.wrapped(class.InheritedMethod(name, descriptor)); {
		case m == nil:
			return 0, model.NoSuchMethodError.With("Method '%s' name or signature does not match", describe(class, name, descriptor))
		case !m.IsNative():
			return 0, model.NoSuchMethodError.With("Method '%s' is not declared as native", describe(class, name, descriptor))
		default:
			e.b.register(m, e.b.Tools.Binding(e.t, m, r.code))
		}
	}
	return statusOK, nil
}

// rebindsJDK reports whether class is the JDK's, and the running native method was not called from that class's loader.
func (e *Env) rebindsJDK(class *model.Class) bool {
	if !class.Loader().IsBoot() && !class.Loader().Privileged || class.Module().Name == "" {
		return false
	}
	native := true
	for f := range e.t.Frames() {
		if !native && !f.Method().Has(model.LambdaForm) {
			return f.Method().Class().Loader() != class.Loader()
		}
		native = false
	}
	return true
}

var methodDescriptor = sync.OnceValue(func() *regexp.Regexp {
	const field = `\[*([BCDFIJSZ]|L[^;]+;)`
	return regexp.MustCompile(`^\((` + field + `)*\)(V|` + field + `)$`)
})

// describe writes a method whose descriptor came from C, and may be malformed.
func describe(class *model.Class, name, descriptor string) string {
	if !methodDescriptor().MatchString(descriptor) {
		return class.String() + "." + name + descriptor
	}
	return model.ExternalMethod(class.String()+"."+name, descriptor)
}

func (e *Env) unregisterNatives(args arguments) (model.Value, error) {
	for m := range e.class(args, 1).Methods.All {
		if m.IsNative() {
			e.b.register(m, 0)
		}
	}
	return statusOK, nil
}

// register binds m to code, or if that is 0 to whatever its name finds.
func (b *Bridge) register(m *model.Method, code mem.Addr) {
	b.mu.Lock()
	b.registered[m] = code
	b.discardStub(m)
	b.mu.Unlock()
	b.vm.Engine.Unbind(m)
}
