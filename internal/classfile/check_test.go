package classfile_test

import (
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
)

type (
	class  = classtest.Class
	defect func(*class)
)

func version(major, minor uint16) defect { return func(c *class) { c.Major, c.Minor = major, minor } }
func flags(f uint16) defect              { return func(c *class) { c.Flags = f } }
func named(name string) defect           { return func(c *class) { c.This = c.Class(name) } }

func constant(tag classfile.Tag, body ...byte) defect {
	return func(c *class) { c.Constant(tag, body) }
}

func field(flags uint16, name, descriptor string) defect {
	return func(c *class) { c.AddField(flags, name, descriptor) }
}

func method(flags uint16, name, descriptor, source string) defect {
	return func(c *class) { c.AddMethod(flags, name, descriptor, c.Code(1, 1, source)) }
}

func attribute(name string, body ...uint16) defect {
	return func(c *class) { c.AddAttribute(name, body...) }
}

func both(a, b defect) defect { return func(c *class) { a(c); b(c) } }

func TestFormatChecks(t *testing.T) {
	const static, utf8, this = classfile.AccStatic, 1, 2 // and two indexes of the pool
	old := version(classfile.Java4, 0)
	for i, test := range []struct {
		defect defect
		want   string
	}{
		{version(44, 0), "UnsupportedClassVersionError"},
		{version(45, 3), ""},
		{version(55, 7), ""},
		{version(56, 7), "invalid non-zero minor version"},
		{version(70, 0), "more recent version"},
		{version(69, 0xffff), "--enable-preview"},
		{version(68, 0xffff), "preview features that are unsupported"},
		{constant(2, 0, 0), "Unknown constant tag 2"},
		{constant(classfile.TagModule, 0, utf8), "Unknown constant tag 19"},
		{both(old, constant(classfile.TagMethodType, 0, utf8)), "does not support constant tag 16"},
		{constant(classfile.TagString, 0, this), "Invalid constant pool index 2"},
		{constant(classfile.TagUtf8, 0, 1, 0xff), "Illegal UTF8"},
		{constant(classfile.TagMethodHandle, 0, 0, this), "Bad method handle kind"},
		{constant(classfile.TagMethodHandle, 1, 0, this), "not a field"},
		{func(c *class) { c.Ref(classfile.TagMethodref, "C", "<clinit>", "()V") }, "Bad method name"},
		{func(c *class) { c.Ref(classfile.TagFieldref, "C", "f", "()V") }, "illegal signature"},
		{func(c *class) { c.Constant(classfile.TagDynamic, classtest.U2(0, c.NameAndType("x", "I"))) }, "Missing BootstrapMethods"},
		{flags(classfile.AccModule), "NoClassDefFoundError"},
		{flags(classfile.AccInterface), "Illegal class modifiers"},
		{flags(classfile.AccAbstract | classfile.AccFinal), "Illegal class modifiers"},
		{func(c *class) { c.Super = 0 }, "Invalid superclass index 0"},
		{func(c *class) { c.Interfaces = []uint16{c.Class("I"), c.Class("I")} }, "Duplicate interface"},
		{named("a//b"), "Illegal class name"},
		{named("[I"), "Bad class name"},
		{named("a b-é"), ""},
		{both(old, named("a-b")), "Illegal class name"},
		{both(old, named("a/é1")), ""},
		{field(classfile.AccFinal|classfile.AccVolatile, "f", "I"), "Illegal field modifiers"},
		{field(0, "a/b", "I"), "Illegal field name"},
		{field(0, "<x>", strings.Repeat("[", 255)+"I"), ""},
		{field(0, "f", strings.Repeat("[", 256)+"I"), "255 dimensions"},
		{field(0, "f", "L;"), "Class name is empty"},
		{both(field(0, "f", "I"), field(0, "f", "I")), "Duplicate field"},
		{func(c *class) {
			c.AddField(static, "f", "I", classtest.Attribute{Name: "ConstantValue", Body: classtest.U2(utf8)})
		}, "Inconsistent constant value"},
		{method(0, "<x>", "()V", "return"), "Illegal method name"},
		{method(0, "m", "(V)V", "return"), "illegal signature"},
		{method(0, "<init>", "()I", "return"), "illegal signature"},
		{method(static, "<init>", "()V", "return"), "illegal modifiers"},
		{method(0, "<clinit>", "()V", "return"), "not static"},
		{method(classfile.AccNative, "m", "()V", "return"), "Code attribute in native"},
		{func(c *class) { c.AddMethod(0, "m", "()V") }, "Absent Code"},
		{method(0, "m", "("+strings.Repeat("I", 255)+")V", "return"), "Too many arguments"},
		{method(0, "m", "(I)V", "return"), "can't fit into locals"},
		{method(0, "m", "()V", ""), "Code length 0"},
		{method(0, "m", "()V", "a:, return, catch a a a"), "exception table range"},
		{method(0, "m", "()V", "return, line 1"), "Invalid pc"},
		{method(0, "m", "()V", "a:, return, var a a x J 0"), "Invalid index 0"},
		{method(0, "m", "()V", "a:, return, var a a x I 0, var a a x F 0"), "Duplicated LocalVariableTable"},
		{attribute("Unknown", 1, 2, 3), ""},
		{attribute("SourceFile", this), "Invalid SourceFile"},
		{attribute("SourceFile", utf8, 0), "Wrong SourceFile attribute length"},
		{attribute("NestHost"), "Wrong NestHost attribute length 0"},
		{attribute("Signature"), "Wrong Signature attribute length 0"},
		{attribute("EnclosingMethod", this), "Wrong EnclosingMethod attribute length 2"},
		{both(attribute("Record", 0), attribute("Record", 0)), "Multiple Record"},
		{both(attribute("NestHost", this), attribute("NestMembers", 0)), "Conflicting"},
		{both(flags(classfile.AccFinal), attribute("PermittedSubclasses", 0)), "in final class"},
		{attribute("InnerClasses", 1, this, this, 0, 0), "both outer and inner"},
		{both(old, attribute("InnerClasses", 0, 0)), ""},
	} {
		c := classtest.New("C", classfile.Java25)
		test.defect(c)
		_, err := classfile.Parse(c.Bytes(), classfile.Options{})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("case %d: got %v, want %q", i, err, test.want)
		}
	}
}

func TestExtraBytes(t *testing.T) {
	_, err := classfile.Parse(append(classtest.New("C", classfile.Java8).Bytes(), 0), classfile.Options{})
	equal[error](t, err, &classfile.Error{Class: classfile.ClassFormatError, Message: "Extra bytes at the end of class file C"})
}

func TestLenientParsingWaivesOnlyHarmlessFaults(t *testing.T) {
	c := classtest.New("C", classfile.Java8)
	c.AddField(classfile.AccPublic|classfile.AccPrivate, "a.b", "I")
	c.AddMethod(classfile.AccNative, "m", "()V")
	c.AddMethod(classfile.AccNative|classfile.AccStatic, "m", "()V")
	if _, err := classfile.Parse(append(c.Bytes(), 0), classfile.Options{Lenient: true}); err != nil {
		t.Error(err)
	}
	c.AddField(0, "f", "(")
	if _, err := classfile.Parse(c.Bytes(), classfile.Options{Lenient: true}); err == nil {
		t.Error("a malformed descriptor is accepted")
	}
}
