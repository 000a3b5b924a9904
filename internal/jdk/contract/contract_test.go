package contract

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/intrinsic"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
)

func TestClassesAreSorted(t *testing.T) {
	for i := 1; i < len(classes); i++ {
		if classes[i-1].Name >= classes[i].Name {
			t.Errorf("%s must come before %s", classes[i].Name, classes[i-1].Name)
		}
	}
}

func TestEntriesExist(t *testing.T) {
	image, err := jimage.Open(jdktest.Home(t).Modules())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = image.Close() })
	for _, c := range classes {
		file := read(t, image, c.Name)
		if file == nil {
			continue
		}
		for _, m := range c.Members {
			declared := file.Methods
			if m.Is(Field) {
				declared = file.Fields
			}
			flags, found := find(t, file, declared, m.Name, m.Descriptor)
			static, native := flags&classfile.AccStatic != 0, flags&classfile.AccNative != 0
			if found && (static != m.IsStatic() || !native && !m.Is(Field) && !m.Is(Method)) {
				t.Errorf("%s.%s%s is listed wrongly: static is %v and native is %v", c.Name, m.Name, m.Descriptor, static, native)
			}
		}
	}
	for m := range intrinsic.All() {
		if file := read(t, image, m.Class); file != nil {
			find(t, file, file.Methods, m.Name, m.Descriptor)
		}
	}
}

// read parses a class of the image. If there is none, the test fails and the result is nil.
func read(t *testing.T, image *jimage.Image, class string) *classfile.File {
	t.Helper()
	module, _ := image.ModuleOf(path.Dir(class))
	data, found, err := image.Find(module, class+".class")
	if !found {
		t.Errorf("the JDK has no class %s (error: %v)", class, err)
		return nil
	}
	file, err := classfile.Parse(data, classfile.Options{})
	if err != nil {
		t.Errorf("%s: %v", class, err)
	}
	return file
}

// find returns the flags of a member. If there is none, the test fails.
func find(t *testing.T, file *classfile.File, members []classfile.Member, name, descriptor string) (flags uint16, found bool) {
	t.Helper()
	var others []string
	for _, m := range members {
		if file.Utf8(m.Name) != name {
			continue
		}
		if file.Utf8(m.Descriptor) == descriptor {
			return m.Flags, true
		}
		others = append(others, file.Utf8(m.Descriptor))
	}
	t.Errorf("the JDK has no %s.%s %s; with that name it has %v", file.Name(), name, descriptor, others)
	return 0, false
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		class, name, descriptor string
		static                  bool
		want                    string
	}{
		{"java/lang/Thread", "sleepNanos0", "(J)V", true, ""},
		{"java/lang/Thread", "sleepNanos0", "(JI)V", true, "declares static java/lang/Thread.sleepNanos0(JI)V, but Troupe implements static java/lang/Thread.sleepNanos0(J)V"},
		{"java/lang/Thread", "sleepNanos0", "(J)V", false, "declares java/lang/Thread.sleepNanos0(J)V"},
		{"java/lang/ProcessImpl", "forkAndExec", "()I", false, "declares java/lang/ProcessImpl.forkAndExec()I"},
		{"java/lang/Thread", "unlisted", "()V", false, ""},
		{"Unlisted", "sleepNanos0", "()V", false, ""},
	} {
		err := Check(c.class, c.name, c.descriptor, c.static)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// Go's tables of natives are keyed by name, so one of two overloads would get the other's code.
func TestNoNativeIsOverloaded(t *testing.T) {
	for _, c := range classes {
		for i, m := range c.Members {
			if m.Is(Native) && slices.ContainsFunc(c.Members[:i], func(other Member) bool { return other.Is(Native) && other.Name == m.Name }) {
				t.Errorf("%s.%s is overloaded", c.Name, m.Name)
			}
		}
	}
}
