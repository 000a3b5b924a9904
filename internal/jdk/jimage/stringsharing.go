package jimage

// jlink --compress=1 moves the text of each class's constant pool into the image's strings, where classes share it.
// A Utf8 constant becomes the offset of its string. A descriptor is split further, into its shape and the
// package and simple name of each class in it:
//
//	(Ljava/util/List;I)LTop;    "(L;I)L;"  "java/util" "List"  "" "Top"
//
// The other constants, and all that follows the pool, are stored as they are.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

const (
	tagUtf8, tagLong, tagDouble          = 1, 5, 6
	tagSharedString, tagSharedDescriptor = 23, 25
)

// constantSizes is how many bytes jlink copies after each tag. It copies none after
// a tag that it does not know, such as Dynamic's, so this table must not know more.
var constantSizes = [...]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 18: 4, 19: 2, 20: 2}

// poolReader remembers its first error, and gives zeros from then on.
type poolReader struct {
	rest []byte
	err  error
}

func (r *poolReader) take(n int) (part []byte) {
	if n > len(r.rest) {
		r.rest, r.err = nil, io.ErrUnexpectedEOF
		return nil
	}
	part, r.rest = r.rest[:n], r.rest[n:]
	return part
}

func (r *poolReader) bigEndian(width int) (n uint64) {
	for _, b := range r.take(width) {
		n = n<<8 | uint64(b)
	}
	return n
}

// number reads four bytes, unless the top bit is set. The next two bits then give the width.
func (r *poolReader) number() uint64 {
	first := r.bigEndian(1)
	more := 3
	if first&0x80 != 0 {
		first, more = first&0x1f, max(int(first>>5&3)-1, 0)
	}
	return first<<(8*more) | r.bigEndian(more)
}

// expandStrings returns the class file, which is to have the given size.
func (im *Image) expandStrings(data []byte, size uint64) ([]byte, error) {
	const magicAndVersion, usualRatio = 8, 8
	r := &poolReader{rest: data}
	class := append(make([]byte, 0, min(size, usualRatio*uint64(len(data)))), r.take(magicAndVersion)...)
	count := r.bigEndian(2)
	class = binary.BigEndian.AppendUint16(class, uint16(count))
	for i := uint64(1); i < count && r.err == nil && uint64(len(class)) <= size; i++ {
		switch tag := byte(r.bigEndian(1)); {
		case tag == tagUtf8, tag == tagSharedString, tag == tagSharedDescriptor:
			start := len(class) + 3
			class = im.appendText(append(class, tagUtf8, 0, 0), tag, r)
			if len(class)-start > math.MaxUint16 {
				return nil, errors.New("a constant is too long")
			}
			binary.BigEndian.PutUint16(class[start-2:], uint16(len(class)-start))
		case int(tag) < len(constantSizes):
			class = append(append(class, tag), r.take(constantSizes[tag])...)
			if tag == tagLong || tag == tagDouble {
				i++
			}
		default:
			return nil, fmt.Errorf("a constant has the tag %d", tag)
		}
	}
	if r.err == nil && uint64(len(class)+len(r.rest)) != size {
		return nil, fmt.Errorf("the class does not expand to %d bytes", size)
	}
	return append(class, r.rest...), r.err
}

// appendText may stop early once the text is too long for a constant.
func (im *Image) appendText(to []byte, tag byte, r *poolReader) []byte {
	switch tag {
	case tagUtf8:
		return append(to, r.take(int(r.bigEndian(2)))...)
	case tagSharedString:
		return append(to, im.text(r.number())...)
	}
	shape, limit := im.text(r.number()), len(to)+math.MaxUint16
	names := poolReader{rest: r.take(int(r.number()))}
	for i := 0; i < len(shape) && len(to) <= limit; i++ {
		to = append(to, shape[i])
		if shape[i] != 'L' {
			continue
		}
		if pkg := im.text(names.number()); pkg != "" {
			to = append(append(to, pkg...), '/')
		}
		to = append(to, im.text(names.number())...)
	}
	if r.err == nil {
		r.err = names.err
	}
	return to
}
