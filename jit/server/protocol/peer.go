package protocol

// Without TLS, the kernel vouches for a peer. Both ends of a loopback connection are in its
// table of TCP sockets, with their owners, so each end looks up the other by its addresses.

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/peer"
)

// InsecureFlag lets either end do without the checks in this file.
const InsecureFlag = "-XX:+JITServerInsecure"

// RefusedError says why a peer cannot be trusted without TLS.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string {
	return e.Reason + ": use TLS, or allow it with " + InsecureFlag
}

// DialTrusted connects without TLS, to a process of this user or of root on this host.
// It sends nothing to any other user, and does not connect to any other host.
func DialTrusted(ctx context.Context, address string) (net.Conn, error) {
	var otherHost error
	dialer := net.Dialer{FallbackDelay: -1, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); err != nil || !target.Addr().IsLoopback() {
			otherHost = &RefusedError{resolved + " is not a loopback address"}
			return otherHost
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil && otherHost != nil {
		return nil, otherHost
	} else if err != nil {
		return nil, err
	}
	if err := CheckPeer(ctx, conn.LocalAddr(), conn.RemoteAddr()); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// CheckPeer returns nil if the other end of a TCP connection belongs to this user or to root.
// It waits until that end has been accepted.
func CheckPeer(ctx context.Context, local, remote net.Addr) error {
	// The table is not read at one instant, so a socket can be missed while others come and go.
	const mostMisses, longestPause = 3, 200 * time.Millisecond
	for misses, pause := 0, time.Millisecond; ; pause = min(2*pause, longestPause) {
		socket, err := peer.FindTCP(remote.(*net.TCPAddr), local.(*net.TCPAddr))
		switch {
		case err != nil:
			return &RefusedError{fmt.Sprintf("the user at %s is unknown (%v)", remote, err)}
		case socket.State == peer.Open && (socket.Owner == 0 || socket.Owner == os.Geteuid()):
			return nil
		case socket.State == peer.Open:
			return &RefusedError{fmt.Sprintf("%s belongs to another user, with uid %d", remote, socket.Owner)}
		case socket.State == peer.Closed:
			return fmt.Errorf("%s has closed the connection", remote)
		case socket.State == peer.Unlisted:
			if misses++; misses == mostMisses {
				return &RefusedError{fmt.Sprintf("no process on this host has the connection at %s", remote)}
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
