package remote

import (
	"bytes"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// streamTo opens a stream to a server of the test's own, and returns its connection too.
func streamTo(t *testing.T, serve func(net.Listener) error) (*stream, net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = serve(listener) }()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = conn.Close(), listener.Close() })
	return openStream(conn, "http", listener.Addr().String()), conn
}

func grpcServer(t *testing.T, handle func(grpc.ServerStream) error, settings ...grpc.ServerOption) *grpc.Server {
	t.Helper()
	server := grpc.NewServer(append(settings, grpc.MaxRecvMsgSize(protocol.MaxMessageSize),
		grpc.UnknownServiceHandler(func(_ any, s grpc.ServerStream) error { return handle(s) }))...)
	t.Cleanup(server.Stop)
	return server
}

func carrying(data []byte) *protocol.ClientMessage {
	return &protocol.ClientMessage{Body: &protocol.ClientMessage_Request{Request: &protocol.Request{Spent: [][]byte{data}}}}
}

func codeOf(data []byte) *protocol.ServerMessage {
	return &protocol.ServerMessage{Body: &protocol.ServerMessage_Code{Code: &protocol.Code{Entry: data}}}
}

func echo(s grpc.ServerStream) error {
	for {
		message := new(protocol.ClientMessage)
		if err := s.RecvMsg(message); err != nil {
			return err
		}
		if err := s.SendMsg(codeOf(message.GetRequest().GetSpent()[0])); err != nil {
			return err
		}
	}
}

func expectEcho(t *testing.T, s *stream, size int) {
	t.Helper()
	data := bytes.Repeat([]byte("0123456"), size/7)
	if err := s.Send(carrying(data)); err != nil {
		t.Fatal(err)
	}
	if reply, err := s.Recv(); err != nil || !bytes.Equal(reply.GetCode().GetEntry(), data) {
		t.Fatalf("%d bytes come back as %d, with the error %v", len(data), len(reply.GetCode().GetEntry()), err)
	}
}

func TestStreamCarriesMessagesLargerThanItsWindows(t *testing.T) {
	for _, settings := range [][]grpc.ServerOption{nil, {grpc.InitialWindowSize(1 << 20), grpc.InitialConnWindowSize(1 << 20)}} {
		s, _ := streamTo(t, grpcServer(t, echo, settings...).Serve)
		for _, size := range []int{3 * defaultWindow, 0, maxFrameSize, 2 * receiveWindow, 100, protocol.MaxMessageSize - 100, 100} {
			expectEcho(t, s, size)
		}
	}
}

func TestStreamSendsWhileNothingIsReceived(t *testing.T) {
	s, _ := streamTo(t, grpcServer(t, echo).Serve)
	for range 30 {
		if err := s.Send(carrying(make([]byte, receiveWindow/32))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStreamGivesTheServersReasonAfterItsMessages(t *testing.T) {
	const reason = "100% of café\nis gone"
	for code, refuses := range map[codes.Code]bool{codes.PermissionDenied: true, codes.FailedPrecondition: true, codes.Unavailable: false} {
		for messages := range 2 {
			s, _ := streamTo(t, grpcServer(t, func(s grpc.ServerStream) error {
				for range messages {
					_ = s.SendMsg(codeOf(nil))
				}
				return status.Error(code, reason)
			}).Serve)
			for range messages {
				if _, err := s.Recv(); err != nil {
					t.Fatal(err)
				}
			}
			_, err := s.Recv()
			if _, refused := errors.AsType[refusal](err); err == nil || err.Error() != reason || refused != refuses {
				t.Errorf("%v after %d messages gives %#v", code, messages, err)
			}
		}
	}
}

func TestStreamLimitsAMessagesSize(t *testing.T) {
	large := make([]byte, protocol.MaxMessageSize)
	sender, _ := streamTo(t, grpcServer(t, echo).Serve)
	_ = sender.Send(carrying(large))
	receiver, _ := streamTo(t, grpcServer(t, func(s grpc.ServerStream) error { return s.SendMsg(codeOf(large)) }).Serve)
	for _, s := range []*stream{sender, receiver} {
		if _, err := s.Recv(); err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("a message that is too large gives %v", err)
		}
	}
}

func TestStreamOutlivesTheStartOfADrain(t *testing.T) {
	server := grpcServer(t, echo)
	s, conn := streamTo(t, server.Serve)
	expectEcho(t, s, 100)
	drained := make(chan struct{})
	go func() {
		server.GracefulStop()
		close(drained)
	}()
	for range 100 {
		expectEcho(t, s, 100)
	}
	_ = conn.Close()
	<-drained
}

func TestClosingEndsASendThatWaitsForRoom(t *testing.T) {
	called := make(chan struct{})
	s, conn := streamTo(t, grpcServer(t, func(s grpc.ServerStream) error {
		close(called)
		<-s.Context().Done()
		return nil
	}).Serve)
	go func() {
		<-called
		_ = conn.Close()
	}()
	if s.Send(carrying(make([]byte, receiveWindow))) == nil {
		t.Error("a server that reads nothing has taken a large message")
	}
}

func TestStreamRefusesAWebServer(t *testing.T) {
	var both http.Protocols
	both.SetHTTP1(true)
	both.SetUnencryptedHTTP2(true)
	s, _ := streamTo(t, (&http.Server{Handler: http.NotFoundHandler(), Protocols: &both}).Serve)
	if _, err := s.Recv(); !errors.Is(err, errNoJITServer) {
		t.Errorf("HTTP/2 gives %v", err)
	}
	s, _ = streamTo(t, (&http.Server{Handler: http.NotFoundHandler()}).Serve)
	if _, err := s.Recv(); err == nil {
		t.Error("HTTP/1 gives a message")
	}
}
