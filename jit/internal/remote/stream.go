package remote

// A gRPC call is an HTTP/2 request whose body, and whose response's body, are sequences of messages.
// Each message follows a byte that says whether it is compressed, and four that give its length.
//
//	client                                   server
//	preface, SETTINGS, HEADERS (the method)
//	DATA (Hello)                             SETTINGS, HEADERS (:status 200)
//	                                         DATA (Welcome)
//	DATA ...                                 DATA ...
//	                                         HEADERS (grpc-status, grpc-message)
//
// A sender of DATA must stay within two windows, the connection's and the stream's, which the
// receiver widens with WINDOW_UPDATE as it consumes what has come.
//
// This file makes that one call, on a connection of its own. grpc-go would do it too, but every VM would pay for its
// packages at start, and its tracing brings in templates, for which the linker keeps every exported method of the program.
// The client in net/http, which nothing else in a VM uses, has half as much code as grpc-go, and four times as much as the framer.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

const (
	// These are HTTP/2's, for a peer that has not said otherwise.
	defaultWindow, maxFrameSize, headerTableSize = 1<<16 - 1, 16 << 10, 4 << 10

	streamID      = 1
	receiveWindow = 4 << 20
	maxHeaderSize = 64 << 10
	bufferSize    = 32 << 10

	contentType = "application/grpc"
	prefixSize  = 5
	// These are gRPC's status codes, as a trailer has them.
	statusOK, statusPermissionDenied, statusFailedPrecondition = "0", "7", "9"
)

var (
	errNoJITServer = errors.New("it is no JIT server")
	errHungUp      = errors.New("it has closed the connection")
)

// stream is a call of Connect. One goroutine may Send while another is in Recv. Closing the connection ends both.
type stream struct {
	sending, receiving []byte // one message each

	writeMu sync.Mutex // for out, and the framer's writing half
	out     *bufio.Writer
	framer  *http2.Framer

	mu                 sync.Mutex
	readable, writable sync.Cond
	unread             bytes.Buffer // at most receiveWindow
	consumed           int          // bytes for which the windows are yet to be widened
	// How much more the server takes. A change of its setting moves the stream's window, even below zero.
	connectionWindow, streamWindow, windowSetting int
	err                                           error
}

// openStream does not wait for the server. Recv reports whatever goes wrong.
func openStream(conn net.Conn, scheme, address string) *stream {
	s := &stream{out: bufio.NewWriterSize(conn, bufferSize), connectionWindow: defaultWindow, streamWindow: defaultWindow, windowSetting: defaultWindow}
	s.readable.L, s.writable.L = &s.mu, &s.mu
	s.framer = http2.NewFramer(s.out, bufio.NewReaderSize(conn, bufferSize))
	s.framer.ReadMetaHeaders, s.framer.MaxHeaderListSize = hpack.NewDecoder(headerTableSize, nil), maxHeaderSize
	s.framer.SetMaxReadFrameSize(maxFrameSize)
	s.framer.SetReuseFrames()

	var headers bytes.Buffer
	encoder := hpack.NewEncoder(&headers)
	for _, field := range [][2]string{
		{":method", "POST"}, {":scheme", scheme}, {":path", protocol.ConnectPath}, {":authority", address},
		{"content-type", contentType}, {"te", "trailers"},
	} {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}) // a Buffer does not fail
	}
	_ = s.write(func() error {
		_, err := s.out.WriteString(http2.ClientPreface)
		return errors.Join(err,
			s.framer.WriteSettings(http2.Setting{ID: http2.SettingEnablePush}, http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow}),
			s.framer.WriteWindowUpdate(0, receiveWindow-defaultWindow),
			s.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: streamID, BlockFragment: headers.Bytes(), EndHeaders: true}))
	})
	go func() { s.fail(s.readFrames()) }()
	return s
}

// write sends some frames together. If that fails, so will reading, and the server's reason may come first.
func (s *stream) write(frames func() error) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := frames(); err != nil {
		return err
	}
	return s.out.Flush()
}

// fail ends the stream, unless it has ended. What has arrived can still be received.
func (s *stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.readable.Signal()
	s.writable.Signal()
}

// Send waits while the server's windows are full.
func (s *stream) Send(message *protocol.ClientMessage) error {
	data, err := proto.MarshalOptions{}.MarshalAppend(append(s.sending[:0], make([]byte, prefixSize)...), message)
	if err == nil {
		err = checkSize(len(data) - prefixSize)
	}
	if err != nil {
		s.fail(err)
		return err
	}
	binary.BigEndian.PutUint32(data[1:], uint32(len(data)-prefixSize))
	for s.sending = data; len(data) > 0; {
		size, err := s.reserve(len(data))
		if err != nil {
			return err
		}
		if err := s.write(func() error { return s.writeData(data[:size]) }); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}

func checkSize(size int) error {
	if size > protocol.MaxMessageSize {
		return fmt.Errorf("a message has %d bytes, and the limit is %d", size, protocol.MaxMessageSize)
	}
	return nil
}

// reserve waits for room in the server's windows, and takes as much as there is, up to wanted.
func (s *stream) reserve(wanted int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		if size := min(wanted, s.connectionWindow, s.streamWindow); size > 0 {
			s.connectionWindow -= size
			s.streamWindow -= size
			return size, nil
		}
		s.writable.Wait()
	}
	return 0, s.err
}

func (s *stream) writeData(data []byte) error {
	for piece := range slices.Chunk(data, maxFrameSize) {
		if err := s.framer.WriteData(streamID, false, piece); err != nil {
			return err
		}
	}
	return nil
}

// Recv returns the next message, or why there are no more.
func (s *stream) Recv() (*protocol.ServerMessage, error) {
	var prefix [prefixSize]byte
	if err := s.take(prefix[:]); err != nil {
		return nil, err
	}
	if prefix[0] != 0 {
		return nil, errors.New("it has compressed a message unasked")
	}
	size := int(binary.BigEndian.Uint32(prefix[1:]))
	if err := checkSize(size); err != nil {
		return nil, err
	}
	s.receiving = slices.Grow(s.receiving[:0], size)[:size]
	if err := s.take(s.receiving); err != nil {
		return nil, err
	}
	message := new(protocol.ServerMessage)
	return message, proto.Unmarshal(s.receiving, message)
}

// take fills data. It widens the windows as it goes, since a message may be larger than they are.
func (s *stream) take(data []byte) error {
	for len(data) > 0 {
		size, credit, err := s.takeSome(data)
		if err != nil {
			return err
		}
		if credit > 0 {
			_ = s.write(func() error {
				return errors.Join(s.framer.WriteWindowUpdate(0, credit), s.framer.WriteWindowUpdate(streamID, credit))
			})
		}
		data = data[size:]
	}
	return nil
}

// takeSome waits for at least a byte. It returns a credit only when that is large enough to be worth a frame.
func (s *stream) takeSome(data []byte) (size int, credit uint32, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.unread.Len() == 0 {
		if s.err != nil {
			return 0, 0, s.err
		}
		s.readable.Wait()
	}
	size = copy(data, s.unread.Next(len(data)))
	if s.consumed += size; s.consumed >= receiveWindow/4 {
		credit, s.consumed = uint32(s.consumed), 0
	}
	return size, credit, nil
}

// readFrames returns why the stream has ended. It never waits for Recv, so that
// pings are answered and Send gets its room while the VM is too busy to receive.
func (s *stream) readFrames() error {
	for {
		frame, err := s.framer.ReadFrame()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errHungUp
		} else if err != nil {
			return err
		}
		if err := s.handle(frame); err != nil {
			return err
		}
	}
}

func (s *stream) handle(frame http2.Frame) error {
	if id := frame.Header().StreamID; id != 0 && id != streamID {
		return errNoJITServer
	}
	switch f := frame.(type) {
	case *http2.DataFrame:
		return s.keep(f)
	case *http2.MetaHeadersFrame:
		return statusOf(f)
	case *http2.WindowUpdateFrame:
		s.widen(f)
	case *http2.SettingsFrame:
		if !f.IsAck() {
			s.obey(f)
			_ = s.write(s.framer.WriteSettingsAck)
		}
	case *http2.PingFrame:
		if !f.IsAck() {
			_ = s.write(func() error { return s.framer.WritePing(true, f.Data) })
		}
	case *http2.RSTStreamFrame:
		return fmt.Errorf("it has reset the stream: %v", f.ErrCode)
	case *http2.GoAwayFrame:
		// A server that is draining still serves the streams that it has taken.
		if f.LastStreamID < streamID || f.ErrCode != http2.ErrCodeNo {
			return fmt.Errorf("it is closing the connection: %v", f.ErrCode)
		}
	}
	return nil
}

func (s *stream) keep(f *http2.DataFrame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unread.Len()+s.consumed+int(f.Length) > receiveWindow {
		return errors.New("it has sent more than its window allows")
	}
	s.unread.Write(f.Data())
	s.consumed += int(f.Length) - len(f.Data()) // padding counts against the windows
	s.readable.Signal()
	if f.StreamEnded() {
		return errors.New("it has ended the stream without a status")
	}
	return nil
}

func (s *stream) widen(f *http2.WindowUpdateFrame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.StreamID == streamID {
		s.streamWindow += int(f.Increment)
	} else {
		s.connectionWindow += int(f.Increment)
	}
	s.writable.Signal()
}

// obey applies the one setting that matters to a client which sends no more headers, and only frames of the least size.
func (s *stream) obey(f *http2.SettingsFrame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if window, ok := f.Value(http2.SettingInitialWindowSize); ok {
		s.streamWindow += int(window) - s.windowSetting
		s.windowSetting = int(window)
		s.writable.Signal()
	}
}

// statusOf returns nil for the headers that open a response, and for those that end it, the server's reason.
func statusOf(f *http2.MetaHeadersFrame) error {
	fields := map[string]string{}
	for _, field := range f.Fields {
		fields[field.Name] = field.Value
	}
	code, text := fields["grpc-status"], fields["grpc-message"]
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	switch {
	case code == statusPermissionDenied || code == statusFailedPrecondition:
		return refusal{errors.New(text)}
	case code == statusOK:
		return errors.New("it has ended the stream")
	case code != "" && text == "":
		return fmt.Errorf("it has ended the stream with the gRPC status %s", code)
	case code != "":
		return errors.New(text)
	case f.StreamEnded() || fields[":status"] != "200" || !strings.HasPrefix(fields["content-type"], contentType):
		return fmt.Errorf("%w: its HTTP status is %q", errNoJITServer, fields[":status"])
	}
	return nil
}
