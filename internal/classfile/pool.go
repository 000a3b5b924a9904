package classfile

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

// Tag is the kind of a constant pool entry.
type Tag uint8

// The kinds of constant (JVMS 4.4).
const (
	TagUtf8               Tag = 1
	TagInteger            Tag = 3
	TagFloat              Tag = 4
	TagLong               Tag = 5
	TagDouble             Tag = 6
	TagClass              Tag = 7
	TagString             Tag = 8
	TagFieldref           Tag = 9
	TagMethodref          Tag = 10
	TagInterfaceMethodref Tag = 11
	TagNameAndType        Tag = 12
	TagMethodHandle       Tag = 15
	TagMethodType         Tag = 16
	TagDynamic            Tag = 17
	TagInvokeDynamic      Tag = 18
	TagModule             Tag = 19
	TagPackage            Tag = 20
)

// tags gives each tag's name, the size of its entry (for Utf8, without the text)
// and the first version that has it.
var tags = [256]struct {
	name        string
	size, since uint8
}{
	TagUtf8:               {"Utf8", 3, Java1},
	TagInteger:            {"Integer", 5, Java1},
	TagFloat:              {"Float", 5, Java1},
	TagLong:               {"Long", 9, Java1},
	TagDouble:             {"Double", 9, Java1},
	TagClass:              {"Class", 3, Java1},
	TagString:             {"String", 3, Java1},
	TagFieldref:           {"Fieldref", 5, Java1},
	TagMethodref:          {"Methodref", 5, Java1},
	TagInterfaceMethodref: {"InterfaceMethodref", 5, Java1},
	TagNameAndType:        {"NameAndType", 5, Java1},
	TagMethodHandle:       {"MethodHandle", 4, Java7},
	TagMethodType:         {"MethodType", 3, Java7},
	TagDynamic:            {"Dynamic", 5, Java11},
	TagInvokeDynamic:      {"InvokeDynamic", 5, Java7},
	TagModule:             {"Module", 3, Java9},
	TagPackage:            {"Package", 3, Java9},
}

// String returns the tag's name in the specification, without "CONSTANT_".
func (t Tag) String() string {
	switch {
	case t == 0:
		return "no constant"
	case tags[t].name == "":
		return fmt.Sprintf("tag %d", uint8(t))
	}
	return tags[t].name
}

// The reference kinds of a method handle (JVMS 5.4.3.5).
const (
	RefGetField = 1 + iota
	RefGetStatic
	RefPutField
	RefPutStatic
	RefInvokeVirtual
	RefInvokeStatic
	RefInvokeSpecial
	RefNewInvokeSpecial
	RefInvokeInterface
)

// PoolSize returns constant_pool_count, one more than the highest index.
func (f *File) PoolSize() int { return len(f.pool) }

// ResolvablePoolSize is PoolSize without the constants at the end that are only text, as the names of members and variables are.
func (f *File) ResolvablePoolSize() int { return int(f.resolvable) }

// Tag returns the kind of constant i, or 0 if i is out of range or unusable.
func (f *File) Tag(i uint16) Tag {
	if int(i) >= len(f.pool) || f.pool[i] == 0 {
		return 0
	}
	if f.pool[i]&isSymbol != 0 {
		return TagUtf8
	}
	return Tag(f.data[f.pool[i]])
}

// entry returns constant i as a class file holds it, or nil.
func (f *File) entry(i uint16) []byte {
	switch tag := f.Tag(i); {
	case tag == 0:
		return nil
	case tag != TagUtf8:
		return f.data[f.pool[i]:][:tags[tag].size]
	case f.pool[i]&isSymbol != 0:
		return symbolAt(*f.symbols, f.pool[i])
	}
	return utf8Entry(f.data[f.pool[i]:])
}

// utf8Entry returns the Utf8 constant that data starts with.
func utf8Entry(data []byte) []byte { return data[:utf8Header+int(binary.BigEndian.Uint16(data[1:]))] }

// first and second return the two 16-bit operands of constant i.
func (f *File) first(i uint16) uint16  { return f.u2(f.pool[i] + 1) }
func (f *File) second(i uint16) uint16 { return f.u2(f.pool[i] + 3) }

func (f *File) u2(at uint32) uint16 { return binary.BigEndian.Uint16(f.data[at:]) }
func (f *File) u4(at uint32) uint32 { return binary.BigEndian.Uint32(f.data[at:]) }

// view returns b as a string without copying it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Utf8 returns the text of a Utf8 constant.
func (f *File) Utf8(i uint16) string {
	switch {
	case int(i) >= len(f.pool):
		return ""
	case f.pool[i]&isSymbol != 0:
		return view(symbolAt(*f.symbols, f.pool[i])[utf8Header:])
	case f.pool[i] == 0 || Tag(f.data[f.pool[i]]) != TagUtf8:
		return ""
	}
	return view(utf8Entry(f.data[f.pool[i]:])[utf8Header:])
}

// text returns the Utf8 that constant i refers to, if i has the given tag.
func (f *File) text(i uint16, tag Tag) string {
	if f.Tag(i) != tag {
		return ""
	}
	return f.Utf8(f.first(i))
}

// ClassName returns the internal name, or array descriptor, of a Class constant.
func (f *File) ClassName(i uint16) string { return f.text(i, TagClass) }

// StringValue returns the text of a String constant.
func (f *File) StringValue(i uint16) string { return f.text(i, TagString) }

// MethodType returns the descriptor of a MethodType constant.
func (f *File) MethodType(i uint16) string { return f.text(i, TagMethodType) }

// Bits returns the bits of a numeric constant. Integer and Float are zero-extended.
func (f *File) Bits(i uint16) uint64 {
	switch f.Tag(i) {
	case TagInteger, TagFloat:
		return uint64(f.u4(f.pool[i] + 1))
	case TagLong, TagDouble:
		return binary.BigEndian.Uint64(f.data[f.pool[i]+1:])
	default:
		return 0
	}
}

// MemberRef returns the parts of a Fieldref, Methodref or InterfaceMethodref.
func (f *File) MemberRef(i uint16) (class uint16, name, descriptor string) {
	if t := f.Tag(i); t < TagFieldref || t > TagInterfaceMethodref {
		return 0, "", ""
	}
	name, descriptor = f.NameAndType(f.second(i))
	return f.first(i), name, descriptor
}

// MemberClass returns the Class constant of a Fieldref, Methodref or InterfaceMethodref.
func (f *File) MemberClass(i uint16) uint16 { return f.first(i) }

// NameAndTypeOf returns the NameAndType constant of a member reference or a dynamic constant.
func (f *File) NameAndTypeOf(i uint16) uint16 {
	if t := f.Tag(i); t >= TagFieldref && t <= TagInterfaceMethodref || t == TagDynamic || t == TagInvokeDynamic {
		return f.second(i)
	}
	return 0
}

// NameAndType returns the parts of a NameAndType constant.
func (f *File) NameAndType(i uint16) (name, descriptor string) {
	if f.Tag(i) != TagNameAndType {
		return "", ""
	}
	return f.Utf8(f.first(i)), f.Utf8(f.second(i))
}

// MethodHandle returns the reference kind and the member of a MethodHandle constant.
func (f *File) MethodHandle(i uint16) (kind uint8, ref uint16) {
	if f.Tag(i) != TagMethodHandle {
		return 0, 0
	}
	return f.data[f.pool[i]+1], f.u2(f.pool[i] + 2)
}

// Dynamic returns the parts of a Dynamic or InvokeDynamic constant. The first is
// an argument for Bootstrap.
func (f *File) Dynamic(i uint16) (bootstrap uint16, name, descriptor string) {
	if t := f.Tag(i); t != TagDynamic && t != TagInvokeDynamic {
		return 0, "", ""
	}
	name, descriptor = f.NameAndType(f.second(i))
	return f.first(i), name, descriptor
}

// Bootstrap returns the constants that make up entry n of BootstrapMethods.
func (f *File) Bootstrap(n uint16) (handle uint16, args []uint16) {
	if int(n) >= len(f.bootstraps) {
		return 0, nil
	}
	r := f.readerAt(f.bootstraps[n])
	return r.u2(), r.indexes()
}

// PoolBytes returns the constants as the file holds them.
func (f *File) PoolBytes() []byte { return f.appendPool(nil) }

func (f *File) appendPool(to []byte) []byte {
	for i := range uint16(f.PoolSize()) {
		to = append(to, f.entry(i)...)
	}
	return to
}
