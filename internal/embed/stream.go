package embed

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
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

func (b *backend) newInputStream(t *thread.Thread, r io.Reader) (model.Handle, error) {
	file := shim.Class{Name: "troupe/GoInputStream", Super: inputStream, Methods: []shim.Method{
		{Name: "read", Descriptor: oneByte}, {Name: "read", Descriptor: "([BII)I"},
	}}
	return b.newPeer(t, b.host.Caller().Loader(), file, b.read, &stream{from: r}, 0)
}

func (b *backend) newOutputStream(t *thread.Thread, w io.Writer) (model.Handle, error) {
	file := shim.Class{Name: "troupe/GoOutputStream", Super: outputStream, Methods: []shim.Method{
		{Name: "write", Descriptor: "(I)V"}, {Name: "write", Descriptor: "([BII)V"}, {Name: "flush", Descriptor: "()V"},
	}}
	return b.newPeer(t, b.host.Caller().Loader(), file, b.write, &stream{to: w}, 0)
}

// stream is the Go side of an InputStream or an OutputStream. The host's Reader or Writer
// only ever gets a buffer of its own, and never a view of Java's heap.
type stream struct {
	from io.Reader
	to   io.Writer

	mu   sync.Mutex // taken before a use registers, since the wait may outlast the call
	next error      // what the Reader has returned along with its last bytes
	// owner is the call that the stream was made for, if that can be cancelled.
	owner *gohost.Call
}

// setOwner comes before Java has seen the stream, and so never waits.
func (s *stream) setOwner(call *gohost.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owner = call
}

// use runs code unless the current call, or the one that the stream was made for, has been cancelled.
func (s *stream) use(call *gohost.Call, code func() error) error {
	isWrite := s.to != nil
	if s.owner == call {
		return call.Use(isWrite, code)
	}
	return call.Use(isWrite, func() error { return s.owner.Use(isWrite, code) })
}

// read gives bytes or an error, as Java expects, where Go may give both or neither.
func (s *stream) read(call *gohost.Call, buffer []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for tries := 0; n == 0 && s.next == nil; tries++ {
		if tries == emptyReads {
			return 0, io.ErrNoProgress
		}
		if refusal := s.use(call, func() error {
			n, s.next = s.from.Read(buffer)
			return nil
		}); refusal != nil {
			return 0, refusal
		}
	}
	if n == 0 {
		err, s.next = s.next, nil
	}
	return len(buffer[:n]), err
}

func (s *stream) write(call *gohost.Call, bytes []byte, flushing bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.use(call, func() (err error) {
		if !flushing {
			_, err = s.to.Write(bytes)
		} else if buffered, ok := s.to.(interface{ Flush() error }); ok {
			err = buffered.Flush()
		}
		return err
	})
}

func (b *backend) read(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
	size := 1
	if m.Descriptor() != oneByte {
		window, err := byteRange(args)
		size = min(len(window), mostRead)
		if err != nil || size == 0 {
			return 0, err
		}
	}
	buffer, n := make([]byte, size), 0
	if failure := b.runHost(t, func(_ context.Context, call *gohost.Call) (err error) {
		if n, err = peer.(*stream).read(call, buffer); errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}); failure != nil {
		return 0, b.throw(t, failure, goIOException)
	}
	switch {
	case n == 0:
		return model.Int(-1), nil
	case m.Descriptor() == oneByte:
		return model.Value(buffer[0]), nil
	}
	window, err := byteRange(args) // the array may have moved
	return model.Value(copy(window, buffer[:n])), err
}

func (b *backend) write(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
	var bytes []byte
	switch m.Descriptor() {
	case "(I)V":
		bytes = []byte{byte(args.Int(1))}
	case "([BII)V":
		window, err := byteRange(args)
		if err != nil {
			return 0, err
		}
		bytes = slices.Clone(window)
	}
	flushing := m.Name() == "flush"
	if failure := b.runHost(t, func(_ context.Context, call *gohost.Call) error {
		return peer.(*stream).write(call, bytes, flushing)
	}); failure != nil {
		return 0, b.throw(t, failure, goIOException)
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
