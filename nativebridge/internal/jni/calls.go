package jni

import (
	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// dispatch is how a Call function finds its target.
type dispatch uint8

const (
	virtualCall dispatch = iota
	nonvirtualCall
	staticCall
	constructorCall // of NewObject
)

// methodAt is the number of the jmethodID among the arguments.
func (how dispatch) methodAt() int {
	if how == nonvirtualCall {
		return 3
	}
	return 2
}

// argumentForm is how a Call function gets the Java arguments.
type argumentForm uint8

const (
	variadicForm argumentForm = iota
	vaListForm
	arrayForm
)

var formSuffixes = [...]string{variadicForm: "", vaListForm: "V", arrayForm: "A"}

// jvalueSize is the size of the union jvalue.
const jvalueSize = 8

func (e *Env) method(args arguments, i int) *model.Method {
	return e.t.Space.MethodAt(mem.At[methodID](args.addr(i)).method)
}

// narrow makes a Value of a word from C, of which only kind's own bits are defined.
func narrow(word uint64, kind layout.Kind) model.Value {
	switch kind {
	case layout.Boolean:
		return model.Bool(uint8(word) != 0)
	case layout.Byte:
		return model.Int(int32(int8(word)))
	case layout.Char:
		return model.Value(uint16(word))
	case layout.Short:
		return model.Int(int32(int16(word)))
	case layout.Int, layout.Float:
		return model.Value(uint32(word))
	case layout.Ref:
		return model.Handle(word).Value()
	case layout.Void:
		return 0
	}
	return model.Value(word)
}

// javaArguments reads the arguments that follow a jmethodID.
type javaArguments struct {
	list  gate.VaList
	array mem.Addr // the next jvalue, in arrayForm
	form  argumentForm
}

func (a arguments) javaArguments(form argumentForm, at int) javaArguments {
	switch form {
	case variadicForm:
		return javaArguments{list: a.Args(at)}
	case vaListForm:
		return javaArguments{list: gate.VaListAt(a.addr(at))}
	}
	return javaArguments{array: a.addr(at), form: form}
}

// next returns the word that C passed for a parameter of the given kind.
func (j *javaArguments) next(kind layout.Kind) uint64 {
	switch {
	case j.form == arrayForm:
		j.array += jvalueSize
		return *(j.array - jvalueSize).U64()
	case kind == layout.Float:
		return uint64(model.Float(float32(model.Value(j.list.Float()).Double())))
	case kind == layout.Double:
		return j.list.Float()
	}
	return j.list.Int()
}

// invoke calls m, whose receiver is given unless it is static.
func (e *Env) invoke(m *model.Method, how dispatch, receiver model.Ref, from javaArguments) (model.Value, error) {
	values := make([]model.Value, 0, 12)
	if !m.IsStatic() {
		if receiver == model.Null {
			return 0, model.NullPointerException.New()
		}
		values = append(values, receiver.Value())
	}
	for parameter := range classfile.Parameters(m.Descriptor()) {
		kind := layout.KindOf(parameter)
		word := from.next(kind)
		if kind == layout.Ref && e.checker != nil {
			e.checker.checkValue(model.Handle(word), m.Class(), parameter)
		}
		values = append(values, narrow(word, kind))
	}
	if how == virtualCall && !m.IsStatic() {
		return e.b.vm.Engine.CallVirtual(e.t, m, values...)
	}
	return e.b.vm.Engine.Call(e.t, m, values...)
}

// callShape is the properties in which the Call functions differ.
type callShape struct {
	how        dispatch
	form       argumentForm
	returnsRef bool
}

func (s *callShape) run(e *Env, args arguments) (_ model.Value, err error) {
	at := s.how.methodAt()
	m := e.method(args, at)
	// GetStaticMethodID has begun to initialize the class, and the call does not wait for the end. An agent's IDs have not.
	if state := m.Class().State(); m.IsStatic() && (state == model.Loaded || state == model.Linked) {
		if err := e.b.vm.Classes.Initialize(e.t, m.Class()); err != nil {
			return 0, err
		}
	}
	var receiver model.Ref
	if s.how != staticCall {
		receiver = args.ref(1)
	}
	if o := e.b.vm.Observer; o != nil {
		o.BeginJNI(e.t, m, receiver, s.how == virtualCall)
		defer func() { o.End(e.t, err != nil) }()
	}
	return e.invoke(m, s.how, receiver, args.javaArguments(s.form, at+1))
}

func (e *Env) allocObject(args arguments) (model.Value, error) {
	if args.ref(1) == model.Null {
		return 0, model.InstantiationException.New()
	}
	object, err := e.b.vm.Engine.Allocate(e.t, e.class(args, 1))
	return object.Value(), err
}

func newObject(form argumentForm) body {
	return func(e *Env, args arguments) (model.Value, error) {
		made, err := e.allocObject(args)
		if err != nil {
			return 0, err
		}
		object := e.t.Hold(made.Ref())
		_, err = e.invoke(e.method(args, 2), nonvirtualCall, made.Ref(), args.javaArguments(form, 3))
		return object.Value(), err
	}
}

func getMethodID(static bool) body {
	return func(e *Env, args arguments) (model.Value, error) {
		class, name, descriptor := e.class(args, 1), args.text(2), args.text(3)
		if args.addr(2) == 0 {
			name = "<init>"
		}
		if err := e.initialize(class); err != nil {
			return 0, err
		}
		var m *model.Method
		if class.Primitive == 0 {
			m = classloader.FindMethod(class, name, descriptor)
		}
		if m != nil && m.IsStatic() == static {
			e.b.noteMember(m.Class(), name)
			return e.b.ids.forMethod(m)
		}
		modifier := ""
		if static {
			modifier = "static "
		}
		return 0, model.NoSuchMethodError.With("%s%s.%s%s", modifier, class.Descriptor(), name, descriptor)
	}
}
