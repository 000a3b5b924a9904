// Package peer asks the kernel which user is at the other end of a local socket.
package peer

import (
	"errors"
	"io/fs"
	"net"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Credentials are the effective IDs that a process had when it connected.
type Credentials struct{ User, Group int }

// CredentialsOf returns those of the other end of conn.
func CredentialsOf(conn *net.UnixConn) (Credentials, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return Credentials{}, err
	}
	var peer *unix.Ucred
	closed := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := errors.Join(closed, err); err != nil {
		return Credentials{}, err
	}
	return Credentials{int(peer.Uid), int(peer.Gid)}, nil
}

// State is what the kernel's table of TCP sockets says of one.
type State int

// The states of a socket.
const (
	Unlisted State = iota
	Closed
	Unaccepted
	Open
)

// Socket is one end of a TCP connection on this host.
type Socket struct {
	State State
	Owner int // the user's ID, if the socket is Open
}

// FindTCP returns the socket that is bound to from and connected to to. The table is not
// read at one instant, so a socket can be missed while others come and go.
//
// The table's owner counts only while a process has the socket open, which shows as an inode.
// One that is yet to be accepted, or has been closed, can be listed as root's whoever made it.
func FindTCP(from, to *net.TCPAddr) (found Socket, err error) {
	const established, synReceived = 1, 3
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return found, err
	}
	// An IPv6 socket can carry an IPv4 connection, so both tables are read.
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
				return Socket{Open, int(row.UID)}, nil
			case row.St == established || row.St == synReceived:
				found.State = Unaccepted
			default:
				found.State = max(found.State, Closed)
			}
		}
	}
	return found, nil
}
