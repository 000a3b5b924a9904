//go:build linux && amd64

package troupe

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/shim"
	"github.com/troupe-vm/troupe/thread"
)

const (
	inputStream  = "java/io/InputStream"
	outputStream = "java/io/OutputStream"

	oneByte = "()I"
	// mostRead bounds the buffer of one read. A stream may always return less than it is asked for.
	mostRead = 64 << 10
	// emptyReads is how often a Reader may return nothing, and no error, before that is an error.
	emptyReads = 100
)

// Closing one of these streams leaves its Go side open, as that is the host's to close.

func (g *guest) newInputStream(t *thread.Thread, r io.Reader) (model.Handle, error) {
	file := shim.Class{Name: "troupe/GoInputStream", Super: inputStream, Methods: []shim.Method{
		{Name: "read", Descriptor: oneByte}, {Name: "read", Descriptor: "([BII)I"},
	}}
	return g.newPeer(t, g.machine.Caller().Loader, file, g.read, &reader{from: r}, 0)
}

func (g *guest) newOutputStream(t *thread.Thread, w io.Writer) (model.Handle, error) {
	file := shim.Class{Name: "troupe/GoOutputStream", Super: outputStream, Methods: []shim.Method{
		{Name: "write", Descriptor: "(I)V"}, {Name: "write", Descriptor: "([BII)V"}, {Name: "flush", Descriptor: "()V"},
	}}
	return g.newPeer(t, g.machine.Caller().Loader, file, g.write, &writer{to: w}, 0)
}

// reader gives bytes or an error, as Java expects, where Go may give both or neither.
type reader struct {
	mu   sync.Mutex
	from io.Reader
	next error
}

func (r *reader) read(buffer []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for tries := 0; n == 0 && r.next == nil; tries++ {
		if tries == emptyReads {
			return 0, io.ErrNoProgress
		}
		n, r.next = r.from.Read(buffer)
	}
	if n == 0 {
		err, r.next = r.next, nil
	}
	return len(buffer[:n]), err
}

func (g *guest) read(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
	size := 1
	if m.Descriptor != oneByte {
		window, err := byteRange(args)
		if size = min(len(window), mostRead); err != nil || size == 0 {
			return 0, err
		}
	}
	buffer, n := make([]byte, size), 0
	if failure := g.runHost(t, func(context.Context) (err error) {
		if n, err = peer.(*reader).read(buffer); errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}); failure != nil {
		return 0, g.throw(t, failure, goIOException)
	}
	switch {
	case n == 0:
		return model.Int(-1), nil
	case m.Descriptor == oneByte:
		return model.Value(buffer[0]), nil
	}
	window, err := byteRange(args) // the array may have moved
	return model.Value(copy(window, buffer[:n])), err
}

type writer struct {
	mu sync.Mutex
	to io.Writer
}

func (g *guest) write(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
	var bytes []byte
	switch m.Descriptor {
	case "(I)V":
		bytes = []byte{byte(args.Int(1))}
	case "([BII)V":
		window, err := byteRange(args)
		if err != nil {
			return 0, err
		}
		bytes = slices.Clone(window)
	}
	w, flushing := peer.(*writer), m.Name == "flush"
	if failure := g.runHost(t, func(context.Context) (err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !flushing {
			_, err = w.to.Write(bytes)
		} else if buffered, ok := w.to.(interface{ Flush() error }); ok {
			err = buffered.Flush()
		}
		return err
	}); failure != nil {
		return 0, g.throw(t, failure, goIOException)
	}
	return 0, nil
}

// byteRange views the part of an array that the arguments (byte[], offset, length) name.
func byteRange(args thread.Args) ([]byte, error) {
	const outOfBounds model.Throwable = "java/lang/IndexOutOfBoundsException"
	array, offset, length := args.Ref(1), args.Int(2), args.Int(3)
	switch {
	case array == model.Null:
		return nil, model.NullPointerException.New()
	case offset < 0 || length < 0 || length > array.Len()-offset:
		return nil, outOfBounds.With("Range [%d, %d + %d) out of bounds for length %d", offset, offset, length, array.Len())
	}
	return model.Elements[byte](array)[offset : offset+length], nil
}
