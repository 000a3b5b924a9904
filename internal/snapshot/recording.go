package snapshot

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/vm"
)

// A program's snapshot cannot be taken from the program's own VM, whose heap is full of one run's state. So that
// VM only records what it has needed of the boot loader's classes, and the VM that makes the snapshot does the same
// things again (replay.go): it loads and links those classes, lowers the methods that ran, and resolves the constants
// and call sites that they used. All of that follows from the JDK alone. It runs no static initializer but those of java.lang.invoke.

// Recording is what one run has needed. It travels as JSON, between processes of one build on one JDK.
type Recording struct {
	Classes []recordedClass
	// Concatenations has the types of the program's own calls of StringConcatFactory.
	Concatenations []string
}

type recordedClass struct {
	Name      string
	Linked    bool       `json:",omitempty"`
	Constants []uint16   `json:",omitempty"`
	Methods   []uint16   `json:",omitempty"`
	Sites     [][2]int32 `json:",omitempty"` // a method, and the index of an instruction
}

// Record needs no VM access, but the classes must stay loaded. Those of other loaders than the boot loader give only concatenations.
func Record(vm *vm.VM, others []*model.Class) *Recording {
	r := new(Recording)
	for _, c := range vm.Classes.Boot.Classes() {
		if c.Trusted && !c.Hidden && c.Mirror() != model.Null && c.History() == nil {
			r.Classes = append(r.Classes, recordClass(c))
		}
	}
	for _, c := range others {
		for body := range c.Bodies {
			for index := range body.LinkedSites {
				file, entry := body.Pool().File, body.Instr(index).Pool
				if _, _, descriptor := file.Dynamic(entry); bootstrapOf(file, entry) == concatFactory {
					r.Concatenations = append(r.Concatenations, eraseConcatenation(descriptor))
				}
			}
		}
	}
	slices.Sort(r.Concatenations)
	r.Concatenations = slices.Compact(r.Concatenations)
	return r
}

func recordClass(c *model.Class) recordedClass {
	r := recordedClass{Name: c.Name(), Linked: c.State() != model.Loaded}
	if !r.Linked {
		return r
	}
	pool := c.Pool()
	for index := range uint16(pool.File.ResolvablePoolSize()) {
		if tag := pool.File.Tag(index); tag >= classfile.TagClass && tag <= classfile.TagInterfaceMethodref {
			if constant, resolved := pool.Get(index); resolved && constant.Failure == 0 {
				r.Constants = append(r.Constants, index)
			}
		}
	}
	for m := range c.Methods.All {
		body := m.Body.Load()
		if body == nil || m.IsNative() {
			continue
		}
		r.Methods = append(r.Methods, m.Index)
		for index := range body.LinkedSites {
			r.Sites = append(r.Sites, [2]int32{int32(m.Index), index})
		}
	}
	return r
}

// bootstrapOf names the class of an InvokeDynamic's bootstrap method. It returns "" for any other constant.
func bootstrapOf(file *classfile.File, index uint16) string {
	if file.Tag(index) != classfile.TagInvokeDynamic {
		return ""
	}
	number, _, _ := file.Dynamic(index)
	handle, _ := file.Bootstrap(number)
	_, member := file.MethodHandle(handle)
	holder, _, _ := file.MemberRef(member)
	return file.ClassName(holder)
}

// eraseConcatenation leaves out the program's types. The JDK erases them too, and keeps one class for each result.
func eraseConcatenation(descriptor string) string {
	var erased strings.Builder
	for parameter := range classfile.Parameters(descriptor) {
		if len(parameter) > 1 && parameter != stringType {
			parameter = objectType
		}
		erased.WriteString(parameter)
	}
	return "(" + erased.String() + ")" + stringType
}
