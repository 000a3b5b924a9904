package observer

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// Names are the same in every run of a program, so that reports can be compared. A hidden class's number is not.

func (t *target) name() string {
	switch {
	case len(t.callees) > 0:
		return t.callees[0].name()
	case t.ofJDK != nil:
		return nameOf(t.ofJDK.Class(), t.ofJDK)
	}
	return "(method handle)"
}

func (c callee) name() string {
	if c.classes[0] == nil {
		return nameOf(c.method.Class(), c.method)
	}
	var names []string
	for _, class := range c.classes {
		if class != nil {
			names = append(names, nameOf(class, c.method))
		}
	}
	return strings.Join(names, " > ")
}

// nameOf names m as it is called on an instance of class.
func nameOf(class *model.Class, m *model.Method) string {
	className, _, _ := strings.Cut(class.Name(), "+0x")
	name := className + "." + m.Name()
	if body := lambdaBodyOf(class); body != "" && class.DeclaredMethod(m.Name(), m.Descriptor()) != nil {
		name = body
	} else if isOverloaded(m) {
		name += model.ExternalParameters(m.Descriptor())
	}
	return mutf8.ToGo(model.Dotted(name))
}

// isOverloaded leaves out the bridge methods that javac adds.
func isOverloaded(m *model.Method) bool {
	return !m.Is(classfile.AccSynthetic) && m.Class().Methods.ContainsFunc(func(other *model.Method) bool {
		return other != m && other.Name() == m.Name() && !other.Is(classfile.AccSynthetic)
	})
}

// lambdaBodyOf returns the method that a lambda's or a method reference's class calls, or "" if it is none or that is unclear.
// Beside that method, such a class only calls java.lang: to box, to be constructed and to be serialized.
func lambdaBodyOf(class *model.Class) string {
	if !class.Hidden || !strings.Contains(class.Name(), "$$Lambda") {
		return ""
	}
	file := class.File()
	for i := range uint16(file.PoolSize()) {
		if tag := file.Tag(i); tag == classfile.TagMethodref || tag == classfile.TagInterfaceMethodref {
			holder, name, _ := file.MemberRef(i)
			if holderName := file.ClassName(holder); !strings.HasPrefix(holderName, "java/lang/") {
				return holderName + "." + name
			}
		}
	}
	return ""
}

// isLinkerSupport reports whether a class of the JDK's is one that the linker's own adapters call.
func isLinkerSupport(class *model.Class) bool {
	return strings.HasPrefix(class.Name(), "java/lang/invoke/") || strings.HasPrefix(class.Name(), "jdk/internal/")
}
