package protocol

import (
	"context"
	"errors"
	"net"
	"testing"
)

func connected(t *testing.T) (net.Listener, net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return listener, client
}

// A socket that no process has open can be listed as root's.
func TestOnlyAnOpenSocketIsTrusted(t *testing.T) {
	listener, client := connected(t)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if err := CheckPeer(impatient, client.LocalAddr(), client.RemoteAddr()); !errors.Is(err, context.Canceled) {
		t.Errorf("a server that has not accepted gives %v", err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for _, end := range []net.Conn{client, server} {
		if err := CheckPeer(t.Context(), end.LocalAddr(), end.RemoteAddr()); err != nil {
			t.Error(err)
		}
	}
	if err := client.Close(); err != nil {
		t.Fatal(err)
	}
	if CheckPeer(t.Context(), server.LocalAddr(), server.RemoteAddr()) == nil {
		t.Error("a client that has closed its socket is trusted")
	}
}
