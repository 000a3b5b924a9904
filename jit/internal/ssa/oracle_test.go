package ssa

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classtest"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

// fakeVM is a frontend.Oracle for the methods of one test case. A class, field or method exists
// as soon as it is named. Every class is initialized and extends Object. testdata/README.md has the syntax.
type fakeVM struct {
	frontend.Oracle // the other questions panic, which fails the case

	osrEntry int32
	bodies   []*fakeBody       // by ID, less one; the first is compiled
	classes  []string          // by classOffset
	methods  []frontend.Method // by methodOffset
	fields   map[string][]string
}

type fakeBody struct {
	frontend.Body
	file     *classfile.File
	counters []layout.Counters
}

const (
	firstClass, firstMethod = 0x100, 0x200
	fakeInstanceSize        = 64
	fakeCalls               = 100
)

// parseMethods lowers the methods of a test case, and gives them their profiles.
func parseMethods(t *testing.T, source string) *fakeVM {
	t.Helper()
	vm := &fakeVM{fields: map[string][]string{}}
	var methods [][]string
	for line := range strings.Lines(source) {
		switch {
		case strings.HasPrefix(line, "static "), strings.HasPrefix(line, "virtual "):
			methods = append(methods, []string{line})
		case methods != nil && !strings.HasPrefix(line, "#"):
			methods[len(methods)-1] = append(methods[len(methods)-1], line)
		}
	}
	for _, lines := range methods {
		vm.define(t, strings.Fields(lines[0]), lines[1:])
	}
	return vm
}

func (vm *fakeVM) define(t *testing.T, header, lines []string) {
	t.Helper()
	const maxStack, extraLocals, version = 16, 24, 49
	class, name, _ := strings.Cut(header[1], ".")
	signature := ir.Signature{Descriptor: header[2], Static: header[0] == "static"}

	// The line number table leads from each instruction back to its line's profile.
	var source strings.Builder
	profiles := make([]string, len(lines)+1)
	for i, line := range lines {
		line, profiles[i+1], _ = strings.Cut(line, "@")
		if words := strings.Fields(line); len(words) > 0 && words[0] != "catch" {
			fmt.Fprintf(&source, "line %d,", i+1)
		}
		source.WriteString(line + ",")
	}
	c := classtest.New(class, version)
	c.AddMethod(classfile.AccStatic, "m", signature.Descriptor, c.Code(maxStack, uint16(signature.ArgSlots())+extraLocals, source.String()))
	file, err := classfile.Parse(c.Bytes(), classfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	code, _ := file.Code(&file.Methods[0])
	program := ir.Lower(ir.Source{Signature: signature, File: file, Method: code})

	body := &fakeBody{file: file, counters: make([]layout.Counters, len(program.Code))}
	body.Body = frontend.Body{ID: uint32(len(vm.bodies) + 1), Method: vm.method(class, name, signature), Program: program}
	body.counters[0].Count = fakeCalls
	for i, in := range program.Code {
		if program.BCI[i] != ir.NoBCI {
			vm.readProfile(t, profiles[file.LineNumber(&file.Methods[0], int(program.BCI[i]))], &body.counters[i])
		}
		if in.Op == ir.Loop && slices.Contains(header, "osr") {
			vm.osrEntry = int32(i)
		}
	}
	vm.bodies = append(vm.bodies, body)
}

func (vm *fakeVM) readProfile(t *testing.T, text string, to *layout.Counters) {
	t.Helper()
	counts := map[string]*uint32{"count": &to.Count, "second": &to.Second, "others": &to.Others}
	small := map[string]*uint16{"traps": &to.Traps, "throws": &to.Throws}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		if key == "receiver" {
			to.Classes[slices.Index(to.Classes[:], 0)] = vm.classNamed(value).Offset
			continue
		}
		n, err := strconv.ParseUint(value, 10, 32)
		switch {
		case err == nil && counts[key] != nil:
			*counts[key] = uint32(n)
		case err == nil && small[key] != nil:
			*small[key] = uint16(n)
		default:
			t.Fatalf("bad profile %q", word)
		}
	}
}

// indexOf appends item if it is new.
func indexOf[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

func (vm *fakeVM) classNamed(name string) frontend.Class {
	class := frontend.Class{Offset: firstClass + layout.Offset(indexOf(&vm.classes, name)), Size: fakeInstanceSize, Initialized: true}
	if element, isArray := strings.CutPrefix(name, "["); isArray {
		class.Shape, class.ElementShift = layout.ShapePrimitiveArray, layout.KindOf(element).Shift()
		if layout.KindOf(element) == layout.Ref {
			class.Shape = layout.ShapeRefArray
		}
	}
	return class
}

func (vm *fakeVM) method(class, name string, s ir.Signature) frontend.Method {
	m := frontend.Method{
		Holder: vm.classNamed(class), ClassName: class, Name: name, Descriptor: s.Descriptor, Static: s.Static,
		Boot: strings.HasPrefix(class, "java/") || strings.HasPrefix(class, "jdk/"),
	}
	if !s.Static && !m.Boot {
		m.Dispatch, m.NotOverridden = layout.Virtual, strings.HasPrefix(name, "notOverridden")
	}
	m.Offset = firstMethod + layout.Offset(indexOf(&vm.methods, m))
	return m
}

func (vm *fakeVM) Site(body uint32, index int32) (site frontend.Site, resolved bool) {
	b := vm.bodies[body-1]
	in := &b.Program.Code[index]
	switch in.Op {
	case ir.NewArray:
		site.Class = vm.classNamed("[" + string(rune(in.Kind())))
	case ir.New, ir.CheckCast, ir.InstanceOf:
		site.Class = vm.classNamed(b.file.ClassName(in.Pool))
	default:
		holder, name, descriptor := b.file.MemberRef(in.Pool)
		class := b.file.ClassName(holder)
		site.Class = vm.classNamed(class)
		if in.Op.Calls() {
			site.Method = vm.method(class, name, ir.Signature{Descriptor: descriptor, Static: in.Op == ir.InvokeStatic})
			break
		}
		fields := vm.fields[class]
		offset := layout.HeaderSize + layout.SlotSize*int32(indexOf(&fields, name))
		vm.fields[class] = fields
		site.Field = frontend.Field{Holder: site.Class, Descriptor: descriptor, Offset: offset, Volatile: strings.HasPrefix(name, "volatile")}
	}
	return site, true
}

func (vm *fakeVM) Body(method layout.Offset) (frontend.Body, bool) {
	for _, b := range vm.bodies {
		if b.Method.Offset == method {
			return b.Body, true
		}
	}
	return frontend.Body{}, false
}

func (vm *fakeVM) Details(body uint32) frontend.Details {
	b := vm.bodies[body-1]
	descriptors := map[uint16]string{0: b.Method.Descriptor}
	for _, in := range b.Program.Code {
		if in.Op.Calls() {
			_, _, descriptors[in.Pool] = b.file.MemberRef(in.Pool)
		}
	}
	return frontend.Details{Descriptors: descriptors}
}

func (vm *fakeVM) Profile(body uint32) frontend.Profile {
	b := vm.bodies[body-1]
	profile := frontend.Profile{Counters: b.counters}
	for _, h := range b.Program.Handlers {
		var class layout.Offset
		if h.CatchType != 0 {
			class = vm.classNamed(b.file.ClassName(h.CatchType)).Offset
		}
		profile.Catches = append(profile.Catches, class)
	}
	return profile
}

func (vm *fakeVM) Class(class layout.Offset) frontend.ClassDetails {
	name := vm.classes[class-firstClass]
	return frontend.ClassDetails{Class: vm.classNamed(name), Root: name == "java/lang/Object", Leaf: name[0] == '[', Kind: layout.Ref}
}

func (vm *fakeVM) Declared(_ layout.Offset, descriptor string) layout.Offset {
	if descriptor[0] == 'L' {
		descriptor = descriptor[1 : len(descriptor)-1]
	}
	return vm.classNamed(descriptor).Offset
}

func (vm *fakeVM) IsSubtype(sub, super layout.Offset) bool {
	return sub == super || vm.Class(super).Root
}

func (vm *fakeVM) Select(class, method layout.Offset) (frontend.Method, bool) {
	m := vm.methods[method-firstMethod]
	return vm.method(vm.classes[class-firstClass], m.Name, ir.Signature{Descriptor: m.Descriptor}), true
}

// These three serve the intrinsic for valueOf: every static is a cache of 256 boxes, whose value is their first field.

func (*fakeVM) BootField(_, _, _ string) (int32, bool) { return layout.HeaderSize, true }
func (*fakeVM) MirrorOf(layout.Offset) frontend.Object { return frontend.Object{ID: 1} }

func (*fakeVM) Read(frontend.ObjectID, int32, layout.Kind, bool) (uint64, frontend.Object, bool) {
	return 0, frontend.Object{ID: 2, Length: 256}, true
}

func (*fakeVM) Trust(uint32, int32) frontend.Trust { return frontend.Trust{} }
