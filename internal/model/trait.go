package model

// Trait is something that one of the JDK's internal annotations says of a method.
type Trait uint32

// The traits.
const (
	traitsRead Trait = 1 << iota
	CallerSensitive
	Hidden
	LambdaForm
	Scoped
	ReservedStack
	ForceInline
	DontInline
	ChangesCurrentThread
	HidesEvents
)

var traitAnnotations = [...]struct {
	descriptor string
	trait      Trait
}{
	{"Ljdk/internal/reflect/CallerSensitive;", CallerSensitive},
	{"Ljdk/internal/vm/annotation/Hidden;", Hidden},
	{"Ljava/lang/invoke/LambdaForm$Compiled;", LambdaForm},
	{"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", Scoped},
	{"Ljdk/internal/vm/annotation/ReservedStackAccess;", ReservedStack},
	{"Ljdk/internal/vm/annotation/ForceInline;", ForceInline},
	{"Ljdk/internal/vm/annotation/DontInline;", DontInline},
	{"Ljdk/internal/vm/annotation/ChangesCurrentThread;", ChangesCurrentThread},
	{"Ljdk/internal/vm/annotation/JvmtiHideEvents;", HidesEvents},
	{"Ljdk/internal/vm/annotation/JvmtiMountTransition;", HidesEvents},
}

// Has reports whether m has any of the traits.
func (m *Method) Has(traits Trait) bool {
	known := Trait(m.traits.Load())
	if known == 0 {
		known = m.readTraits()
		m.traits.Store(uint32(known))
	}
	return known&traits != 0
}

// OnlyForwards reports whether m is part of a reflective or method handle call.
func (m *Method) OnlyForwards() bool {
	c := m.Class()
	return m.Has(LambdaForm) || c.Name() == "java/lang/reflect/Method" && m.Name() == "invoke" ||
		c.Super() != nil && c.Super().Name() == "jdk/internal/reflect/MethodAccessorImpl" && c.Super().Loader().IsBoot()
}

// SwitchesStacks reports whether m enters or leaves a continuation. HotSpot shows no frame for those.
func (m *Method) SwitchesStacks() bool {
	return (m.Name() == "doYield" || m.Name() == "enterSpecial") && m.Class().Name() == "jdk/internal/vm/Continuation" && m.Class().Loader().IsBoot()
}

func (m *Method) readTraits() Trait {
	traits := traitsRead
	if m.Linker != 0 {
		return traits | Hidden | LambdaForm
	}
	if m.Failure() != nil && !m.Removed() {
		return traits | Hidden
	}
	// An abstract method has a frame only while it throws AbstractMethodError.
	if m.Class().Hidden || m.IsAbstract() || m.SwitchesStacks() {
		traits |= Hidden
	}
	if m.Class().Privileged {
		for descriptor := range m.File().Annotations(m.Member()) {
			for _, a := range traitAnnotations {
				if a.descriptor == descriptor {
					traits |= a.trait
				}
			}
		}
	}
	return traits
}
