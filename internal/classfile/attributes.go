package classfile

import "iter"

// defines reports whether an attribute has a meaning in this file's version. One
// that came later is ignored, like any unknown attribute.
func (f *File) defines(attribute string) bool {
	switch attribute {
	case "Signature", "EnclosingMethod", "AnnotationDefault", "LocalVariableTypeTable",
		"RuntimeVisibleAnnotations", "RuntimeVisibleParameterAnnotations", "RuntimeVisibleTypeAnnotations",
		"RuntimeInvisibleAnnotations", "RuntimeInvisibleParameterAnnotations", "RuntimeInvisibleTypeAnnotations":
		return f.Major >= Java5
	case "StackMapTable":
		return f.Major >= Java6
	case "BootstrapMethods":
		return f.Major >= Java7
	case "NestHost", "NestMembers":
		return f.Major >= Java11
	case "Record":
		return f.Major >= Java16
	case "PermittedSubclasses":
		return f.Major >= Java17
	}
	return true
}

// all yields a reader confined to the body of each attribute of that name in the
// table at the given offset.
func (f *File) all(table uint32, name string) iter.Seq[reader] {
	return func(yield func(reader) bool) {
		r := f.readerAt(table)
		for range r.count(6) {
			index, body := r.attribute()
			if !r.truncated && f.Utf8(index) == name && f.defines(name) &&
				!yield(reader{data: r.data[:r.at], at: r.at - len(body)}) {
				return
			}
		}
	}
}

// find returns the first of all. If there is none, the reader yields zeros.
func (f *File) find(table uint32, name string) (reader, bool) {
	for r := range f.all(table, name) {
		return r, true
	}
	return reader{}, false
}

func (f *File) body(table uint32, name string) []byte {
	r, _ := f.find(table, name)
	return r.bytes(len(r.data) - r.at)
}

// index returns the constant pool index with which an attribute begins, or 0.
func (f *File) index(table uint32, name string) uint16 {
	r, _ := f.find(table, name)
	return r.u2()
}

// indexes returns the list of constant pool indexes in an attribute, or nil.
func (f *File) indexes(table uint32, name string) []uint16 {
	if r, ok := f.find(table, name); ok {
		return r.indexes()
	}
	return nil
}

// Attribute returns the body of an attribute of the class. It is nil only if the
// attribute is absent, or is not defined for the file's version.
func (f *File) Attribute(name string) []byte { return f.body(f.attributes, name) }

// MemberAttribute is like Attribute, for a field, method or record component.
func (f *File) MemberAttribute(m *Member, name string) []byte { return f.body(m.attributes, name) }

// ConstantValue returns the constant that initializes a field, or 0. Only static
// fields have one (JVMS 4.7.2).
func (f *File) ConstantValue(m *Member) uint16 {
	if m.Flags&AccStatic == 0 {
		return 0
	}
	return f.index(m.attributes, "ConstantValue")
}

// Exceptions returns the Class constants of a method's throws clause.
func (f *File) Exceptions(m *Member) []uint16 { return f.indexes(m.attributes, "Exceptions") }

// Signature returns the generic signature of the class, or "".
func (f *File) Signature() string { return f.Utf8(f.index(f.attributes, "Signature")) }

// MemberSignature returns the generic signature of m, or "".
func (f *File) MemberSignature(m *Member) string { return f.Utf8(f.index(m.attributes, "Signature")) }

// SourceFile returns the name of the source file, or "".
func (f *File) SourceFile() string { return f.Utf8(f.index(f.attributes, "SourceFile")) }

// InnerClass is an entry of the InnerClasses attribute. Inner and Outer are Class
// constants and Name is a Utf8; Outer and Name may be 0.
type InnerClass struct {
	Inner, Outer, Name, Flags uint16
}

// InnerClasses returns the entries of the InnerClasses attribute.
func (f *File) InnerClasses() []InnerClass {
	r, ok := f.find(f.attributes, "InnerClasses")
	if !ok {
		return nil
	}
	classes := make([]InnerClass, r.count(8))
	for i := range classes {
		classes[i] = InnerClass{r.u2(), r.u2(), r.u2(), f.effectiveClassFlags(r.u2() & innerClassFlags)}
	}
	return classes
}

// EnclosingMethod returns the constants that place a local or anonymous class.
// Both are 0 for other classes, and nameAndType is 0 inside an initializer.
func (f *File) EnclosingMethod() (class, nameAndType uint16) {
	r, _ := f.find(f.attributes, "EnclosingMethod")
	return r.u2(), r.u2()
}

// NestHost returns the Class constant of the nest's host, or 0.
func (f *File) NestHost() uint16 { return f.index(f.attributes, "NestHost") }

// NestMembers returns the Class constants of the nest that this class hosts.
func (f *File) NestMembers() []uint16 { return f.indexes(f.attributes, "NestMembers") }

// PermittedSubclasses returns Class constants, or nil if the class is not sealed.
func (f *File) PermittedSubclasses() []uint16 { return f.indexes(f.attributes, "PermittedSubclasses") }

// RecordComponents returns the components in the Record attribute, if there is one.
func (f *File) RecordComponents() ([]Member, bool) {
	r, ok := f.find(f.attributes, "Record")
	if !ok {
		return nil, false
	}
	components := make([]Member, r.count(6))
	for i := range components {
		components[i] = Member{Name: r.u2(), Descriptor: r.u2(), attributes: r.skipAttributes()}
	}
	return components, true
}

// Parameter is an entry of the MethodParameters attribute. Format checking does
// not cover Name: reflection must refuse one that is neither 0 nor a Utf8.
type Parameter struct {
	Name, Flags uint16
}

// MethodParameters returns the entries of the MethodParameters attribute, if
// there is one.
func (f *File) MethodParameters(m *Member) ([]Parameter, bool) {
	r, ok := f.find(m.attributes, "MethodParameters")
	if !ok {
		return nil, false
	}
	parameters := make([]Parameter, r.u1())
	for i := range parameters {
		parameters[i] = Parameter{r.u2(), r.u2()}
	}
	return parameters, true
}
