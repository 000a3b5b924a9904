package lambda

import (
	"strconv"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classgen"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
)

const (
	object       = "java/lang/Object"
	objectType   = "L" + object + ";"
	writeReplace = "writeReplace"
	// stackRoom is what a method needs beyond its arguments: a new object, twice, or a box's primitive.
	stackRoom = 4
)

func isVoid(c *model.Class) bool { return c.Primitive == layout.Void }

// ClassName returns the name that the class is defined with.
func (s *Site) ClassName() string { return s.Caller.Name() + "$$Lambda" }

// Captures reports whether each evaluation makes an instance. Otherwise one serves for all, and is the site's appendix.
func (s *Site) Captures() bool { return len(s.Factory.Parameters) > 0 }

// Maker returns the method that the site calls, with the captured values and its appendix.
func Maker(c *model.Class) *model.Method { return c.Methods.At(c.Methods.Len() - 1) }

type writer struct {
	*Site
	class    *classgen.Class
	name     string
	captured string // their descriptors
	slots    int
}

// ClassFile returns the class of a site that IsPlain.
func (s *Site) ClassFile() []byte {
	var interfaces []string
	for _, c := range s.interfaces() {
		interfaces = append(interfaces, c.Name())
	}
	factory := s.Factory.Descriptor
	w := writer{Site: s, name: s.ClassName(), captured: factory[1 : len(factory)-len(classfile.Result(factory))-1], slots: classfile.ParameterSlots(factory)}
	w.class = classgen.New(classfile.Java25, classfile.AccSuper|classfile.AccFinal|classfile.AccSynthetic, w.name, object, interfaces...)
	for i, c := range s.Factory.Parameters {
		w.class.AddField(classfile.AccPrivate|classfile.AccFinal, fieldName(i), c.Descriptor())
	}
	w.class.AddMethod(classfile.AccPrivate, "<init>", "("+w.captured+")V", stackRoom, w.constructor)
	flags := uint16(classfile.AccPublic)
	for _, m := range s.Methods {
		w.class.AddMethod(flags, s.Name, m.Descriptor, w.slots+2*len(m.Parameters)+stackRoom, func(code *classgen.Code) { w.forward(code, m) })
		flags |= classfile.AccBridge
	}
	if s.Serializable {
		const arguments = 10
		w.class.AddMethod(classfile.AccPrivate|classfile.AccFinal, writeReplace, "()"+objectType, arguments+2*stackRoom, w.serialize)
	}
	w.class.AddMethod(classfile.AccPrivate|classfile.AccStatic|classfile.AccSynthetic, model.LambdaMaker, "("+w.captured+objectType+")"+objectType, w.slots+stackRoom, w.make)
	return w.class.Bytes()
}

func fieldName(i int) string { return "arg$" + strconv.Itoa(i+1) }

// locals calls visit with the number of each parameter, and of its local variable.
func locals(first uint8, parameters []*model.Class, visit func(i int, local uint8)) {
	for i, c := range parameters {
		visit(i, first)
		first += uint8(c.Kind().Slots())
	}
}

func (w *writer) field(code *classgen.Code, op bytecode.Op, i int) {
	code.OfField(op, w.name, fieldName(i), w.Factory.Parameters[i].Descriptor())
}

func (w *writer) constructor(code *classgen.Code) {
	code.Load(layout.Ref, 0)
	code.Call(bytecode.Invokespecial, object, "<init>", "()V")
	locals(1, w.Factory.Parameters, func(i int, local uint8) {
		code.Load(layout.Ref, 0)
		code.Load(w.Factory.Parameters[i].Kind(), local)
		w.field(code, bytecode.Putfield, i)
	})
	code.Return(layout.Void)
}

func (w *writer) make(code *classgen.Code) {
	if !w.Captures() {
		code.Load(layout.Ref, 0)
		code.Return(layout.Ref)
		return
	}
	code.OfClass(bytecode.New, w.name)
	code.Op(bytecode.Dup)
	locals(0, w.Factory.Parameters, func(i int, local uint8) { code.Load(w.Factory.Parameters[i].Kind(), local) })
	code.Call(bytecode.Invokespecial, w.name, "<init>", "("+w.captured+")V")
	code.Return(layout.Ref)
}

// forward writes the interface's method, or a bridge.
func (w *writer) forward(code *classgen.Code, m Signature) {
	t := &w.Target
	if t.Kind == classfile.RefNewInvokeSpecial {
		code.OfClass(bytecode.New, t.Named.Name())
		code.Op(bytecode.Dup)
	}
	for i := range w.Factory.Parameters {
		code.Load(layout.Ref, 0)
		w.field(code, bytecode.Getfield, i)
	}
	wanted := t.inputs()[len(w.Factory.Parameters):]
	locals(1, m.Parameters, func(i int, local uint8) {
		code.Load(m.Parameters[i].Kind(), local)
		w.convert(code, m.Parameters[i], w.Dynamic.Parameters[i])
		if !w.Dynamic.Parameters[i].IsSubtypeOf(wanted[i]) {
			w.convert(code, w.Dynamic.Parameters[i], wanted[i])
		}
	})
	op, call := bytecode.Invokevirtual, code.Call
	if t.Named.IsInterface() {
		op, call = bytecode.Invokeinterface, code.CallInterface
	}
	switch t.Kind {
	case classfile.RefInvokeStatic:
		op = bytecode.Invokestatic
	case classfile.RefNewInvokeSpecial:
		op = bytecode.Invokespecial
	}
	call(op, t.Named.Name(), t.Method.Name(), t.Descriptor)
	if !isVoid(m.Result) {
		w.convert(code, t.output(), m.Result)
	}
	code.Return(m.Result.Kind())
}

// convert casts, boxes or unboxes.
func (w *writer) convert(code *classgen.Code, from, to *model.Class) {
	switch {
	case from == to:
	case from.Primitive != 0:
		box := model.BoxName(from.Primitive)
		code.Call(bytecode.Invokestatic, box, "valueOf", "("+from.Descriptor()+")L"+box+";")
	case to.Primitive != 0:
		code.Call(bytecode.Invokevirtual, from.Name(), to.Name()+"Value", "()"+to.Descriptor())
	case to != w.Known.Object:
		code.OfClass(bytecode.Checkcast, to.Name())
	}
}

// serialize writes the method that gives serialization a SerializedLambda in place of the instance.
func (w *writer) serialize(code *classgen.Code) {
	const serialized, text = "java/lang/invoke/SerializedLambda", "Ljava/lang/String;"
	t := &w.Target
	code.OfClass(bytecode.New, serialized)
	code.Op(bytecode.Dup)
	code.OfClass(bytecode.LdcW, w.Caller.Name())
	code.String(w.Factory.Result.Name())
	code.String(w.Name)
	code.String(w.Methods[0].Descriptor)
	code.Op(bytecode.Sipush, uint16(t.Kind))
	code.String(t.Method.Class().Name())
	code.String(t.Method.Name())
	code.String(t.Descriptor)
	code.String(w.Dynamic.Descriptor)
	code.Op(bytecode.Sipush, uint16(len(w.Factory.Parameters)))
	code.OfClass(bytecode.Anewarray, object)
	for i, c := range w.Factory.Parameters {
		code.Op(bytecode.Dup)
		code.Op(bytecode.Sipush, uint16(i))
		code.Load(layout.Ref, 0)
		w.field(code, bytecode.Getfield, i)
		w.convert(code, c, w.Known.Object)
		code.Op(bytecode.Aastore)
	}
	code.Call(bytecode.Invokespecial, serialized, "<init>", "(Ljava/lang/Class;"+text+text+text+"I"+text+text+text+text+"["+objectType+")V")
	code.Return(layout.Ref)
}
