package protocol

// Without TLS, the kernel vouches for a peer. Both ends of a loopback connection are in its
// table of TCP sockets, with their owners, so each end looks up the other by its addresses.
//
// The table's owner counts only while a process has the socket open, which shows as an inode.
// One that is yet to be accepted, or has been closed, can be listed as root's whoever made it.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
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
		peer, err := findSocket(remote.(*net.TCPAddr), local.(*net.TCPAddr))
		switch {
		case err != nil:
			return &RefusedError{fmt.Sprintf("the user at %s is unknown (%v)", remote, err)}
		case peer.state == socketOpen && (peer.owner == 0 || peer.owner == os.Geteuid()):
			return nil
		case peer.state == socketOpen:
			return &RefusedError{fmt.Sprintf("%s belongs to another user, with uid %d", remote, peer.owner)}
		case peer.state == socketClosed:
			return fmt.Errorf("%s has closed the connection", remote)
		case peer.state == socketUnlisted:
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

type socketState int

const (
	socketUnlisted socketState = iota
	socketClosed
	socketUnaccepted
	socketOpen
)

type socket struct {
	state socketState
	owner int // if it is open
}

// findSocket looks in both tables, since an IPv6 socket can carry an IPv4 connection.
func findSocket(from, to *net.TCPAddr) (found socket, err error) {
	const established, synReceived = 1, 3
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return found, err
	}
	for _, read := range []func() (procfs.NetTCP, error){proc.NetTCP, proc.NetTCP6} { //nolint:staticcheck // netlink's sock_diag is missing from many sandboxes
		table, err := read()
		if errors.Is(err, fs.ErrNotExist) { // the kernel has no IPv6
			continue
		} else if err != nil {
			return found, err
		}
		for _, row := range table {
			switch {
			case int(row.LocalPort) != from.Port || int(row.RemPort) != to.Port || !row.LocalAddr.Equal(from.IP) || !row.RemAddr.Equal(to.IP):
			case row.Inode != 0:
				return socket{socketOpen, int(row.UID)}, nil
			case row.St == established || row.St == synReceived:
				found.state = socketUnaccepted
			default:
				found.state = max(found.state, socketClosed)
			}
		}
	}
	return found, nil
}
