package classloader

import (
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// The JDK's java.lang.invoke does the work of method handles, dynamic constants
// and call sites. The VM only gathers the arguments for these upcalls.
const (
	handleNatives = "java/lang/invoke/MethodHandleNatives"

	objectType     = "Ljava/lang/Object;"
	classType      = "Ljava/lang/Class;"
	memberNameType = "Ljava/lang/invoke/MemberName;"
	bootstrapTypes = objectType + objectType + objectType + objectType + objectType  // caller, method, name, type, arguments
	memberTypes    = classType + "I" + classType + "Ljava/lang/String;" + objectType // caller, kind, holder, name, type
)

// MaxCallIns bounds how deep the runtime and Java code may call each other, and so Go's stack.
const MaxCallIns = 10_000

// linkage gathers objects for one upcall. After a failure it does nothing more.
type linkage struct {
	*Registry
	t    *thread.Thread
	pool *model.Pool // the caller's
	err  error
}

func (l *linkage) hold(create func() (model.Ref, error)) model.Handle {
	var object model.Ref
	if l.err == nil {
		object, l.err = create()
	}
	return l.t.Hold(object)
}

func (l *linkage) upcall(name, descriptor string, args ...Argument) model.Handle {
	return l.hold(func() (model.Ref, error) {
		result, err := l.CallStatic(l.t, handleNatives, name, descriptor, args...)
		return result.Ref(), err
	})
}

func (l *linkage) text(s string) model.Handle {
	return l.hold(func() (model.Ref, error) { return l.Heap.Intern(l.t, s) })
}

func (l *linkage) array(length int) model.Handle {
	return l.hold(func() (model.Ref, error) { return l.Heap.NewArray(l.t, l.known.ArrayOf(layout.Ref), int32(length)) })
}

// constant returns a loadable pool entry as an object, boxed if need be.
func (l *linkage) constant(index uint16) model.Handle {
	return l.hold(func() (model.Ref, error) {
		file := l.pool.File
		kind := ir.ConstantKind(file, index)
		if kind != layout.Ref && file.Tag(index) != classfile.TagDynamic {
			return l.Java.Box(l.t, kind, model.Value(file.Bits(index)))
		}
		// A dynamic constant may be its own argument.
		if l.t.CallIns >= MaxCallIns {
			return model.Null, model.StackOverflowError.New()
		}
		l.t.CallIns++
		constant, err := l.Resolve(l.t, l.pool, index)
		l.t.CallIns--
		switch {
		case err != nil:
			return model.Null, err
		case kind != layout.Ref:
			return l.Java.Box(l.t, kind, constant.Bits)
		}
		return constant.Object.Get(), nil
	})
}

// typeOf returns the Class of a field descriptor, or the MethodType of a method's.
func (l *linkage) typeOf(descriptor string) model.Handle {
	if descriptor[0] != '(' {
		return l.hold(func() (model.Ref, error) {
			c, err := l.LoadType(l.t, l.pool.Class.Loader(), descriptor)
			if err != nil {
				return model.Null, err
			}
			return c.Mirror(), nil
		})
	}
	var result model.Root
	parameters := l.hold(func() (model.Ref, error) {
		types, resultType, err := l.LoadSignature(l.t, l.pool.Class.Loader(), descriptor)
		if err != nil {
			return model.Null, err
		}
		for _, c := range append(types, resultType) {
			if err := CheckAccess(l.pool.Class, c); err != nil {
				return model.Null, err
			}
		}
		result = resultType.MirrorRoot()
		return l.MirrorArray(l.t, types)
	})
	return l.upcall("findMethodHandleType", "("+classType+"["+classType+")Ljava/lang/invoke/MethodType;", result, parameters)
}

func (l *linkage) memberArguments(kind uint8, index uint16) []Argument {
	holder, name, descriptor := l.pool.File.MemberRef(index)
	return []Argument{l.pool.Class.MirrorRoot(), model.Value(kind), l.constant(holder), l.text(name), l.typeOf(descriptor)}
}

func (l *linkage) bootstrapArguments(index uint16) []Argument {
	number, name, descriptor := l.pool.File.Dynamic(index)
	handle, indexes := l.pool.File.Bootstrap(number)
	args := []Argument{l.pool.Class.MirrorRoot(), l.constant(handle), l.text(name), l.typeOf(descriptor)}
	if len(indexes) == 0 {
		return append(args, model.Null.Value())
	}
	static := l.array(len(indexes))
	for i, index := range indexes {
		if argument := l.constant(index); l.err == nil {
			static.Get().SetElement(int32(i), argument.Get())
		}
	}
	return append(args, static)
}

func (l *linkage) result(object model.Ref, target *model.Method) (model.Constant, error) {
	root, err := l.pool.NewRoot(object)
	return model.Constant{Object: root, Method: target}, err
}

// resolveValue resolves a string, method type, method handle or dynamic constant.
func (r *Registry) resolveValue(t *thread.Thread, p *model.Pool, index uint16) (model.Constant, error) {
	l := &linkage{Registry: r, t: t, pool: p}
	var value model.Handle
	switch p.File.Tag(index) {
	case classfile.TagString:
		value = l.text(p.File.StringValue(index))
	case classfile.TagMethodType:
		value = l.typeOf(p.File.MethodType(index))
	case classfile.TagMethodHandle:
		kind, member := p.File.MethodHandle(index)
		l.err = r.resolveHandleTarget(t, p, kind, member)
		args := l.memberArguments(kind, member)
		value = l.upcall("linkMethodHandleConstant", "("+memberTypes+")Ljava/lang/invoke/MethodHandle;", args...)
	default:
		value = l.upcall("linkDynamicConstant", "("+bootstrapTypes+")"+objectType, l.bootstrapArguments(index)...)
	}
	if l.err != nil {
		return model.Constant{}, l.err
	}
	if ir.ConstantKind(p.File, index) != layout.Ref {
		return model.Constant{Bits: r.Space.ClassOf(value.Get()).Field("value").Get(value.Get())}, nil
	}
	return l.result(value.Get(), nil)
}

// resolveHandleTarget resolves a method handle's member as an instruction would
// (JVMS 5.4.3.5). Left to the JDK, most failures would become IllegalAccessError.
func (r *Registry) resolveHandleTarget(t *thread.Thread, p *model.Pool, kind uint8, index uint16) error {
	holder, name, _ := p.File.MemberRef(index)
	if _, polymorphic := ir.Polymorphic(p.File.ClassName(holder), name); polymorphic {
		return nil
	}
	target, err := r.Resolve(t, p, index)
	if err != nil || target.Method == nil {
		return err
	}
	return CheckStatic(target.Method, kind == classfile.RefInvokeStatic)
}
