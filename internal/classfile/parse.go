package classfile

import (
	"encoding/binary"
	"fmt"
	"math"
)

const (
	magic        = 0xcafebabe
	previewMinor = 0xffff
	poolStart    = 10 // after the magic number, the version and the count
)

// Options control Parse.
type Options struct {
	// Trusted skips the format checks, for classes from the JDK's image.
	// Truncation and an unsupported version are still reported.
	Trusted bool
	// Lenient waives the checks that the VM does not rely on, for when nothing is verified: those of
	// duplicates, of modifiers, of the characters in members' names and of bytes after the end.
	Lenient bool
	// Checked, if not nil, skips all checks for a file that it knows to have passed before.
	Checked func(Digest) bool
	// Digest, if not nil, is that of the data, for a caller that has it already.
	Digest *Digest
	// Preview accepts classes that depend on this release's preview features.
	Preview bool
	// Name is the name that the class is expected to have. It only appears in
	// messages: comparing it with the real name is left to the caller.
	Name string
}

// Parse indexes a class file. The result refers to data, which must not change
// afterwards. Every error is an *Error.
//
// Flags in the result are those that take effect: undefined bits are clear, every
// interface is abstract, and <clinit> is static whatever the file says.
func Parse(data []byte, o Options) (*File, error) {
	if o.Name == "" {
		o.Name = "<Unknown>"
	}
	if len(data) > math.MaxInt32 {
		return nil, formatError("Class file %s is too large", o.Name)
	}
	f := &File{data: data, size: uint32(len(data))}
	f.digest.Store(o.Digest)
	r := f.readerAt(0)
	if err := f.readHeader(&r, o); err != nil {
		return nil, err
	}
	if err := f.indexPool(&r, o.Name); err != nil {
		return nil, err
	}
	if !o.Trusted && (o.Checked == nil || !o.Checked(f.Digest())) {
		if err := checkFormat(f, r, o); err != nil {
			return nil, err
		}
	}
	f.poolEnd = uint32(r.at)
	f.Flags, f.This, f.Super = r.u2(), r.u2(), r.u2()
	f.Interfaces = r.indexes()
	f.Fields = readMembers(&r)
	f.Methods = readMembers(&r)
	f.attributes = r.skipAttributes()
	if r.truncated {
		return nil, errTruncated()
	}
	if !o.Trusted || f.Major < Java7 {
		f.normalizeFlags()
	}
	f.indexBootstraps()
	return f, nil
}

func formatError(format string, args ...any) error {
	return &Error{Class: ClassFormatError, Message: fmt.Sprintf(format, args...)}
}

func errTruncated() error { return formatError("Truncated class file") }

func (f *File) readHeader(r *reader, o Options) error {
	if !r.has(8) {
		return errTruncated()
	}
	if m := r.u4(); m != magic {
		return formatError("Incompatible magic value %d in class file %s", m, o.Name)
	}
	f.Minor, f.Major = r.u2(), r.u2()
	var format string
	switch {
	case f.Major < Java1:
		format = "%s (class file version %d.%d) was compiled with an invalid major version"
	case f.Major > Java25:
		format = "%s has been compiled by a more recent version of the Java Runtime (class file version %d.%d), " +
			"this version of the Java Runtime only recognizes class file versions up to 69.0"
	case f.Major < Java12 || f.Minor == 0:
		return nil
	case f.Minor != previewMinor:
		format = "%s (class file version %d.%d) was compiled with an invalid non-zero minor version"
	case f.Major != Java25:
		format = "%s (class file version %d.%d) was compiled with preview features that are unsupported. " +
			"This version of the Java Runtime only recognizes preview features for class file version 69.65535"
	case !o.Preview:
		format = "Preview features are not enabled for %s (class file version %d.%d). Try running with '--enable-preview'"
	default:
		return nil
	}
	return &Error{Class: UnsupportedClassVersionError, Message: fmt.Sprintf(format, o.Name, f.Major, f.Minor)}
}

// indexPool is most of the cost of parsing, so it reads the bytes directly.
func (f *File) indexPool(r *reader, name string) error {
	count := int(r.u2())
	if !r.has(1) {
		return errTruncated()
	}
	if count == 0 {
		return formatError("Illegal constant pool size 0 in class file %s", name)
	}
	pool, data, at := make([]uint32, count), r.data, r.at
	for i := 1; i < count; i++ {
		if at+3 > len(data) {
			return errTruncated()
		}
		pool[i] = uint32(at)
		tag := Tag(data[at])
		if tag == TagUtf8 {
			at += 3 + int(binary.BigEndian.Uint16(data[at+1:]))
			continue
		}
		f.resolvable = uint16(i + 1)
		switch shape := &tags[tag]; {
		case shape.size == 0, tag >= TagModule && f.Major < Java9:
			return formatError("Unknown constant tag %d in class file %s", tag, name)
		case f.Major < uint16(shape.since):
			return formatError("Class file version does not support constant tag %d in class file %s", tag, name)
		default:
			at += int(shape.size)
		}
		if tag == TagLong || tag == TagDouble {
			if i++; i == count {
				return formatError("Invalid constant pool entry %d in class file %s", i-1, name)
			}
		}
	}
	if at >= len(data) {
		return errTruncated()
	}
	f.pool, r.at = pool, at
	return nil
}

func readMembers(r *reader) []Member {
	members := make([]Member, r.count(8))
	for i := range members {
		members[i] = Member{Flags: r.u2(), Name: r.u2(), Descriptor: r.u2(), attributes: r.skipAttributes()}
	}
	return members
}

func (f *File) indexBootstraps() {
	r, ok := f.find(f.attributes, "BootstrapMethods")
	if !ok {
		return
	}
	f.bootstraps = make([]uint32, r.count(4))
	for i := range f.bootstraps {
		f.bootstraps[i] = uint32(r.at)
		r.skip(2)
		r.skip(2 * int(r.u2()))
	}
}
