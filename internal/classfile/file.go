// Package classfile parses class files (JVMS chapter 4) and checks their format.
//
// A parsed class is the original bytes plus a few pointer-free tables of offsets
// into them. Nothing is decoded until it is asked for, and every string is a view
// of the bytes, in modified UTF-8. So neither the bytes nor anything that an
// accessor returns may be changed, and a File is safe for concurrent use.
// A File that is to be kept can share its text with others: see [Symbols].
//
// Given a constant pool index of the wrong kind, an accessor returns zero values.
package classfile

import (
	"fmt"
	"sync/atomic"
	"unsafe"
)

// Access flags of classes, fields and methods. Some bits have two meanings.
const (
	AccPublic       = 0x0001
	AccPrivate      = 0x0002
	AccProtected    = 0x0004
	AccStatic       = 0x0008
	AccFinal        = 0x0010
	AccSuper        = 0x0020
	AccSynchronized = 0x0020
	AccVolatile     = 0x0040
	AccBridge       = 0x0040
	AccTransient    = 0x0080
	AccVarargs      = 0x0080
	AccNative       = 0x0100
	AccInterface    = 0x0200
	AccAbstract     = 0x0400
	AccStrict       = 0x0800
	AccSynthetic    = 0x1000
	AccAnnotation   = 0x2000
	AccEnum         = 0x4000
	AccModule       = 0x8000
)

// The major versions at which the rules changed.
const (
	Java1  = 45
	Java4  = 48
	Java5  = 49
	Java6  = 50
	Java7  = 51
	Java8  = 52
	Java9  = 53
	Java11 = 55
	Java12 = 56
	Java16 = 60
	Java17 = 61
	Java25 = 69
)

// File is a parsed class.
type File struct {
	Major, Minor uint16
	Flags        uint16
	This, Super  uint16   // constant pool indexes; Super is 0 if there is none
	Interfaces   []uint16 // constant pool indexes
	Fields       []Member
	Methods      []Member

	data       []byte    // the file, without the constants that are in symbols
	symbols    *[][]byte // see Symbols
	pool       []uint32  // where each constant's tag is, 0 for an unusable slot
	bootstraps []uint32  // offset of each BootstrapMethods entry
	size       uint32    // of the whole file
	poolEnd    uint32
	resolvable uint16
	attributes uint32 // offset of the class's attribute table
	digest     atomic.Pointer[Digest]
}

// Member is a field, a method or a record component.
type Member struct {
	Flags            uint16
	Name, Descriptor uint16 // constant pool indexes

	attributes uint32 // offset of the attribute table
}

// Size returns the length of the class file.
func (f *File) Size() int { return int(f.size) }

// Bytes returns the class file as it was parsed. The caller must not change it.
func (f *File) Bytes() []byte {
	if f.symbols == nil {
		return f.data
	}
	return append(f.appendPool(append(make([]byte, 0, f.size), f.data[:poolStart]...)), f.data[f.poolEnd:]...)
}

// Footprint returns the bytes of memory that f has to itself, if it has been interned, or else beyond the file.
func (f *File) Footprint() int {
	size := int(unsafe.Sizeof(*f)) + 4*len(f.pool) + (len(f.Fields)+len(f.Methods))*int(unsafe.Sizeof(Member{}))
	if f.symbols != nil {
		size += len(f.data)
	}
	return size
}

// Name returns the internal name of the class, such as "java/lang/String".
func (f *File) Name() string { return f.ClassName(f.This) }

// SuperName returns the internal name of the superclass, or "" if there is none.
func (f *File) SuperName() string { return f.ClassName(f.Super) }

// The Java errors that an Error can stand for.
const (
	ClassFormatError             = "java/lang/ClassFormatError"
	UnsupportedClassVersionError = "java/lang/UnsupportedClassVersionError"
	NoClassDefFoundError         = "java/lang/NoClassDefFoundError"
	VerifyError                  = "java/lang/VerifyError"
)

// Error is a fault in a class file, described as the Java error to throw for it.
type Error struct {
	Class   string // internal name of the error's class
	Message string // in modified UTF-8, like the names that it quotes
	// InCode says that a method's code is absent, or has a bad length or a bad exception table.
	InCode bool
}

// Error returns the class and the message.
func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Class, e.Message) }
