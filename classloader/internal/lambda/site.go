// Package lambda makes the class of a lambda or a method reference, in place of the JDK's LambdaMetafactory.
//
// The JDK's way takes method handles, a call site and its class-file library, all in code that is still
// interpreted: a fifth of the time that javac takes to start. Yet nearly every lambda needs only a few instructions
// that follow from its call site. For s -> prefix + s, as a Function<String, String> in class C:
//
//	final class C$$Lambda implements Function {
//	    private final String arg$1;
//	    private C$$Lambda(String prefix)     { arg$1 = prefix; }
//	    public Object apply(Object s)        { return C.lambda$0(arg$1, (String) s); }
//	    private static Object <make>(String prefix, Object appendix) { return new C$$Lambda(prefix); }
//	}
//
// That is the class which the JDK would make, and <make>. The call site calls <make> directly, and
// reflection does not show a method with such a name.
//
// This package serves only what IsPlain accepts, which is a subset of what the JDK does. It never reports an error: any other
// site, right or wrong, goes to the JDK, which has the last word. The class is not verified, so IsPlain is also what keeps it safe.
package lambda

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
)

// Signature is a method descriptor, with its types as the caller's loader has them.
type Signature struct {
	Descriptor string
	Parameters []*model.Class
	Result     *model.Class
}

// Site has the arguments of LambdaMetafactory. The caller may access every class in it, and Target.
type Site struct {
	Known  *model.Known
	Caller *model.Class
	Name   string // of the interface's method
	// Factory takes the captured values, and returns the interface.
	Factory Signature
	// Methods has the interface method's signature, and then any bridges. Dynamic is the one that is enforced as it is called.
	Methods []Signature
	Dynamic Signature

	Target       Target
	Markers      []*model.Class
	Serializable bool
}

// Target is the method handle that has the implementation. It is not signature polymorphic.
type Target struct {
	Kind   uint8        // such as classfile.RefInvokeStatic
	Named  *model.Class // by the handle, which may have inherited Method
	Method *model.Method
	Signature
}

// Limits keep the class well within those of a class file.
const (
	mostSlots   = 200
	longestText = 30_000
	// MostExtras is the most markers, and the most bridges.
	MostExtras = 32
)

// IsPlain reports whether ClassFile can serve s. The JDK would then accept it too.
func (s *Site) IsPlain() bool {
	if s.Caller.Hidden || s.Name[0] == '<' || s.Name == writeReplace || len(s.Caller.Name()) > longestText || len(s.Factory.Descriptor) > longestText ||
		classfile.ParameterSlots(s.Factory.Descriptor)+classfile.ParameterSlots(s.Dynamic.Descriptor) > mostSlots {
		return false
	}
	if s.namesItsClass() {
		return false
	}
	for _, c := range s.interfaces() {
		// The JDK adds methods to refuse an accidental serialization, and wraps the errors of a sealed interface.
		if !c.IsInterface() || c.File().PermittedSubclasses() != nil || !s.Serializable && c.IsSubtypeOf(s.Known.Serializable) || mayFailToInitialize(c) {
			return false
		}
	}
	for i, m := range s.Methods {
		same := func(other Signature) bool { return other.Descriptor == m.Descriptor }
		if !slices.EqualFunc(s.Dynamic.Parameters, m.Parameters, (*model.Class).IsSubtypeOf) || !s.Dynamic.Result.IsSubtypeOf(m.Result) ||
			slices.ContainsFunc(s.Methods[:i], same) {
			return false
		}
	}
	// Object's final methods cannot be implemented.
	inherited := s.Known.Object.Methods.ContainsFunc(func(m *model.Method) bool { return m.Name() == s.Name })
	return !inherited && s.canCallTarget() && s.passesArguments() && s.passesResult()
}

// namesItsClass reports whether s uses a real class with the name that its own will have, which there would mean itself.
func (s *Site) namesItsClass() bool {
	name := s.ClassName()
	mentions := func(m Signature) bool { return strings.Contains(m.Descriptor, name) }
	return s.Target.Named.Name() == name || slices.ContainsFunc(s.Markers, func(c *model.Class) bool { return c.Name() == name }) ||
		mentions(s.Factory) || mentions(s.Dynamic) || mentions(s.Target.Signature) || slices.ContainsFunc(s.Methods, mentions)
}

// interfaces returns those that the class implements.
func (s *Site) interfaces() []*model.Class {
	all := []*model.Class{s.Factory.Result}
	for _, marker := range s.Markers {
		if !slices.Contains(all, marker) {
			all = append(all, marker)
		}
	}
	if serializable := s.Known.Serializable; s.Serializable && !slices.ContainsFunc(all, func(c *model.Class) bool { return c.IsSubtypeOf(serializable) }) {
		all = append(all, serializable)
	}
	return all
}

// mayFailToInitialize reports whether an interface or one of its own has an initializer that is yet to end.
func mayFailToInitialize(c *model.Class) bool {
	pending := func(c *model.Class) bool {
		return c.State() != model.Initialized && c.DeclaredMethod("<clinit>", "()V") != nil
	}
	return pending(c) || c.AllInterfaces.ContainsFunc(pending)
}

// canCallTarget reports whether an instruction in a nestmate of the caller does what the method handle would.
func (s *Site) canCallTarget() bool {
	t, m := &s.Target, s.Target.Method
	if m.Has(model.CallerSensitive) || m.Is(classfile.AccProtected) && m.Class().Package() != s.Caller.Package() || m.IsStatic() != (t.Kind == classfile.RefInvokeStatic) {
		return false
	}
	switch t.Kind {
	case classfile.RefInvokeStatic:
		return m.Class() == t.Named
	case classfile.RefNewInvokeSpecial:
		return m.Class() == t.Named && !t.Named.Is(classfile.AccAbstract)
	case classfile.RefInvokeSpecial: // as javac wrote it before nests
		return m.Class() == s.Caller && t.Named == s.Caller && m.Is(classfile.AccPrivate)
	}
	return !t.Named.IsArray() && t.Named.IsInterface() == m.Class().IsInterface()
}

func (t *Target) hasReceiver() bool {
	return t.Kind != classfile.RefInvokeStatic && t.Kind != classfile.RefNewInvokeSpecial
}

// inputs returns the types of all that a call of the target takes.
func (t *Target) inputs() []*model.Class {
	if t.hasReceiver() {
		return append([]*model.Class{t.Named}, t.Parameters...)
	}
	return t.Parameters
}

func (t *Target) output() *model.Class {
	if t.Kind == classfile.RefNewInvokeSpecial {
		return t.Named
	}
	return t.Result
}

func (s *Site) passesArguments() bool {
	given, wanted := slices.Concat(s.Factory.Parameters, s.Dynamic.Parameters), s.Target.inputs()
	if len(given) != len(wanted) {
		return false
	}
	for i, from := range given {
		var passes bool
		switch to := wanted[i]; {
		case i == 0 && s.Target.hasReceiver():
			passes = from.IsSubtypeOf(to)
		case i < len(s.Factory.Parameters):
			passes = from == to
		default:
			passes = from.IsSubtypeOf(to) || s.boxesTo(from, to) || isBoxOf(from, to)
		}
		if !passes {
			return false
		}
	}
	return true
}

func (s *Site) passesResult() bool {
	from, to := s.Target.output(), s.Dynamic.Result
	return from == to || isVoid(to) || from.Primitive == 0 && to.Primitive == 0 || s.boxesTo(from, to) || isBoxOf(from, to)
}

// boxesTo reports whether a primitive's box is a reference of that type. It leaves out Number and the boxes' interfaces.
func (s *Site) boxesTo(primitive, reference *model.Class) bool {
	return isBoxOf(reference, primitive) || primitive.Primitive != 0 && !isVoid(primitive) && reference == s.Known.Object
}

func isBoxOf(box, primitive *model.Class) bool {
	return primitive.Primitive != 0 && !isVoid(primitive) && box.Loader().IsBoot() && box.Name() == model.BoxName(primitive.Primitive)
}
