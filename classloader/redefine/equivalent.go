package redefine

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

// equivalence compares the code of two verified files, and their constants by meaning.
type equivalence struct {
	a, b    *classfile.File
	dynamic map[[2]uint16]bool // the dynamic constants that have been compared, or are being
}

func newEquivalence(a, b *classfile.File) *equivalence {
	return &equivalence{a: a, b: b, dynamic: map[[2]uint16]bool{}}
}

// methods reports whether a body that was made from x can serve for y.
func (e *equivalence) methods(x, y *classfile.Member) bool {
	const shapesBody = classfile.AccStatic | classfile.AccSynchronized | classfile.AccNative | classfile.AccAbstract
	a, _ := e.a.Code(x)
	b, _ := e.b.Code(y)
	return (x.Flags^y.Flags)&shapesBody == 0 && a.MaxLocals == b.MaxLocals && e.bytecode(a.Bytecode, b.Bytecode) &&
		slices.EqualFunc(a.Handlers, b.Handlers, func(g, h classfile.Handler) bool {
			return g.Start == h.Start && g.End == h.End && g.Target == h.Target && e.constants(g.CatchType, h.CatchType)
		})
}

func (e *equivalence) bytecode(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for at, end := 0, 0; at < len(a); at = end {
		if end = at + bytecode.Length(a, at); end <= at || end > len(a) || a[at] != b[at] {
			return false
		}
		rest := at + 1
		switch op := bytecode.Op(a[at]); {
		case op == bytecode.Ldc:
			rest++
			if !e.constants(uint16(a[at+1]), uint16(b[at+1])) {
				return false
			}
		case namesConstant(op):
			rest += 2
			if !e.constants(binary.BigEndian.Uint16(a[at+1:]), binary.BigEndian.Uint16(b[at+1:])) {
				return false
			}
		}
		if !bytes.Equal(a[rest:end], b[rest:end]) {
			return false
		}
	}
	return true
}

// namesConstant reports whether op's first operand is 16 bits of pool index.
func namesConstant(op bytecode.Op) bool {
	switch op {
	case bytecode.LdcW, bytecode.Ldc2W, bytecode.Anewarray, bytecode.Checkcast, bytecode.Instanceof, bytecode.Multianewarray:
		return true
	}
	return op >= bytecode.Getstatic && op <= bytecode.New
}

// constants compares entry i of the first file with entry j of the second.
func (e *equivalence) constants(i, j uint16) bool {
	a, b := e.a, e.b
	if a.Tag(i) != b.Tag(j) {
		return false
	}
	switch a.Tag(i) {
	case classfile.TagClass:
		return a.ClassName(i) == b.ClassName(j)
	case classfile.TagString:
		return a.StringValue(i) == b.StringValue(j)
	case classfile.TagMethodType:
		return a.MethodType(i) == b.MethodType(j)
	case classfile.TagFieldref, classfile.TagMethodref, classfile.TagInterfaceMethodref:
		classA, nameA, typeA := a.MemberRef(i)
		classB, nameB, typeB := b.MemberRef(j)
		return nameA == nameB && typeA == typeB && e.constants(classA, classB)
	case classfile.TagMethodHandle:
		kindA, memberA := a.MethodHandle(i)
		kindB, memberB := b.MethodHandle(j)
		return kindA == kindB && e.constants(memberA, memberB)
	case classfile.TagDynamic, classfile.TagInvokeDynamic:
		return e.dynamics(i, j)
	}
	return a.Bits(i) == b.Bits(j)
}

// dynamics compares two dynamic constants. One that is its own argument cannot be resolved, and counts as changed.
func (e *equivalence) dynamics(i, j uint16) bool {
	pair := [...]uint16{i, j}
	if same, known := e.dynamic[pair]; known {
		return same
	}
	e.dynamic[pair] = false
	numberA, nameA, typeA := e.a.Dynamic(i)
	numberB, nameB, typeB := e.b.Dynamic(j)
	handleA, argumentsA := e.a.Bootstrap(numberA)
	handleB, argumentsB := e.b.Bootstrap(numberB)
	same := nameA == nameB && typeA == typeB && e.constants(handleA, handleB) && slices.EqualFunc(argumentsA, argumentsB, e.constants)
	e.dynamic[pair] = same
	return same
}
