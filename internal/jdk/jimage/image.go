// Package jimage reads a JDK's run-time image, the file lib/modules.
//
// An image is an index followed by the contents of its resources. After a header,
// the index has four parts: two parallel tables that form a perfect hash of the
// names "/module/path", the locations that they lead to, and the NUL-terminated
// strings that locations refer to. A location holds a resource's name, in pieces,
// and the place of its content.
//
// The file is mapped, and an Image is safe for concurrent use. Strings and bytes
// that it returns may be views of the mapping: they are read-only, and invalid after Close.
package jimage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

const (
	magic      = 0xcafedada
	version    = 1 << 16 // major 1, minor 0
	headerSize = 28
)

// order is the byte order of the header and the tables: jlink writes them for the
// image's target platform.
var order = binary.NativeEndian

var errDamaged = errors.New("damaged image")

// Image is an open run-time image.
type Image struct {
	mapping   []byte
	unmap     func() error
	redirects []byte // an int32 per slot
	offsets   []byte // a uint32 per slot, into locations
	locations []byte
	strings   []byte
	contents  []byte
}

// Open maps the image at path.
func Open(path string) (*Image, error) {
	data, unmap, err := vfs.Map(path)
	if err != nil {
		return nil, err
	}
	image, err := parse(data)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), unmap())
	}
	image.unmap = unmap
	return image, nil
}

func parse(data []byte) (*Image, error) {
	if len(data) < headerSize || order.Uint32(data) != magic {
		return nil, errors.New("not a run-time image for this platform")
	}
	if v := order.Uint32(data[4:]); v != version {
		return nil, fmt.Errorf("unsupported image version %d.%d", v>>16, v&0xffff)
	}
	tableSize := 4 * int(order.Uint32(data[16:]))
	locationsSize, stringsSize := int(order.Uint32(data[20:])), int(order.Uint32(data[24:]))
	rest := data[headerSize:]
	if 2*tableSize+locationsSize+stringsSize > len(rest) {
		return nil, fmt.Errorf("%w: the index is truncated", errDamaged)
	}
	take := func(n int) (part []byte) {
		part, rest = rest[:n:n], rest[n:]
		return part
	}
	image := &Image{mapping: data, redirects: take(tableSize), offsets: take(tableSize),
		locations: take(locationsSize), strings: take(stringsSize)}
	image.contents = rest
	return image, nil
}

// Close unmaps the image. Closing it again does nothing.
func (im *Image) Close() error {
	unmap := im.unmap
	if unmap == nil {
		return nil
	}
	*im = Image{}
	return unmap()
}

// Mapping returns the whole file, as it is mapped.
func (im *Image) Mapping() []byte { return im.mapping }

// Find returns the content of a resource, such as "java/lang/Object.class" in
// "java.base", and whether it exists. Only a compressed resource is copied.
func (im *Image) Find(module, name string) ([]byte, bool, error) {
	l, ok := im.lookup(module, name)
	if !ok {
		return nil, false, nil
	}
	data, err := im.content(&l)
	if err != nil {
		return nil, false, fmt.Errorf("read /%s/%s: %w", module, name, err)
	}
	return data, true, nil
}

// ModuleOf returns the module that holds a package, such as "java/lang".
func (im *Image) ModuleOf(pkg string) (string, bool) {
	data, _, err := im.Find("packages", strings.ReplaceAll(pkg, "/", "."))
	if err != nil {
		return "", false
	}
	// Each entry is a module with that directory. It is marked empty if the
	// directory only leads to other packages.
	for ; len(data) >= 8; data = data[8:] {
		if empty := order.Uint32(data) != 0; !empty {
			return im.text(uint64(order.Uint32(data[4:]))), true
		}
	}
	return "", false
}

// All yields the module and name of every resource, in no particular order.
func (im *Image) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for slot := range im.slots() {
			l := im.location(slot)
			switch module := im.text(l[attrModule]); module {
			case "", "modules", "packages": // the directories of the jrt file system
			default:
				if !yield(module, string(im.appendName(nil, &l))) {
					return
				}
			}
		}
	}
}

func (im *Image) content(l *location) ([]byte, error) {
	start, size := l[attrOffset], l[attrSize]
	compressed := l[attrCompressedSize] != 0
	if compressed {
		size = l[attrCompressedSize]
	}
	if end := uint64(len(im.contents)); start > end || size > end-start {
		return nil, fmt.Errorf("%w: the content lies outside the file", errDamaged)
	}
	data := im.contents[start : start+size : start+size]
	if compressed {
		return im.decompress(data, l[attrSize])
	}
	return data, nil
}
