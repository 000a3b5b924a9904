package server

import (
	"context"
	"errors"
	"net"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// Which peers a server without TLS talks to: those of its own user, and root's.

func (s *Server) checksUsers() bool { return s.TLS.Cert == "" && !s.Insecure }

// logRefusal returns err.
func (s *Server) logRefusal(what string, err error) error {
	if refused, ok := errors.AsType[*protocol.RefusedError](err); ok {
		s.Log.Warn().Str("reason", refused.Error()).Msg(what + " is refused")
	}
	return err
}

func (s *Server) trustedDialer(peer string) func(context.Context, string) (net.Conn, error) {
	return func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := protocol.DialTrusted(ctx, address)
		return conn, s.logRefusal("a connection to "+peer, err)
	}
}

// memberCredentials closes a connection to the cluster's port unless its peer is trusted.
type memberCredentials struct {
	credentials.TransportCredentials
	server *Server
}

func (s *Server) memberCredentials() memberCredentials {
	return memberCredentials{insecure.NewCredentials(), s}
}

func (c memberCredentials) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.server.Timeout)
	defer cancel()
	if err := protocol.CheckPeer(ctx, conn.LocalAddr(), conn.RemoteAddr()); err != nil {
		return nil, nil, c.server.logRefusal("a connection from a member", err)
	}
	return c.TransportCredentials.ServerHandshake(conn)
}

func (c memberCredentials) Clone() credentials.TransportCredentials { return c }
