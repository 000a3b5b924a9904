// Package attach is the VM's end of HotSpot's attach protocol, which jcmd, jstack, jmap
// and com.sun.tools.attach speak.
//
// A tool that finds no socket at /tmp/.java_pid<pid> makes a file .attach_pid<pid>, and
// sends SIGQUIT. The VM sees that file, and opens the socket in place of printing its
// threads. Each connection then carries one request and its reply.
package attach

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/peer"
)

// Directory is where tools look, whatever TMPDIR says.
const Directory = "/tmp"

// requestTimeout ends the connection of a client that says nothing.
const requestTimeout = 10 * time.Second

// ErrTaken says that another VM of this process has the attach socket.
var ErrTaken = errors.New("another VM in this process is open to tools")

// Requested reports whether a tool of this user's has left its file in the working directory or in dir.
func Requested(dir string) bool {
	name := ".attach_pid" + strconv.Itoa(os.Getpid())
	for _, path := range []string{name, filepath.Join(dir, name)} {
		if info, err := os.Lstat(path); err == nil && (osfile.Owner(info) == 0 || osfile.Owner(info) == os.Geteuid()) {
			return true
		}
	}
	return false
}

func socketPath(dir string) string { return filepath.Join(dir, ".java_pid"+strconv.Itoa(os.Getpid())) }

func answers(path string) bool {
	conn, err := net.DialTimeout("unix", path, time.Second)
	return err == nil && conn.Close() == nil
}

// RemoveStale removes the socket that a killed process with this process ID has left in dir. A tool
// that finds one sends no signal, and so could never attach. Containers reuse process IDs.
func RemoveStale(dir string) {
	path := socketPath(dir)
	if _, err := os.Lstat(path); err == nil && !answers(path) {
		_ = os.Remove(path) // it may be another user's
	}
}

// Listener is the process's socket.
type Listener struct {
	path   string
	file   fs.FileInfo
	socket *net.UnixListener
}

// Listen opens the socket in dir, and calls handle for each request on a goroutine of its own.
func Listen(dir string, handle func(Request) Reply) (_ *Listener, err error) {
	l := &Listener{path: socketPath(dir)}
	// It gets its real name only once it has its permissions, which tools check.
	draft := fmt.Sprintf("%s.%x", l.path, rand.Uint64())
	if l.socket, err = net.ListenUnix("unix", &net.UnixAddr{Name: draft}); err != nil {
		return nil, err
	}
	l.socket.SetUnlinkOnClose(false)
	defer os.Remove(draft)
	if err := l.publish(draft); err != nil {
		return nil, errors.Join(err, l.socket.Close())
	}
	go l.accept(handle)
	return l, nil
}

func (l *Listener) publish(draft string) (err error) {
	if err := errors.Join(os.Chmod(draft, 0o600), os.Chown(draft, os.Geteuid(), os.Getegid())); err != nil {
		return err
	}
	if l.file, err = os.Lstat(draft); err != nil {
		return err
	}
	if err := os.Link(draft, l.path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if answers(l.path) {
		return ErrTaken
	}
	return os.Rename(draft, l.path) // over what a dead process with this ID has left
}

// Path returns the socket's name.
func (l *Listener) Path() string { return l.path }

// Reachable reports whether the socket still has its name. Cleaners of /tmp remove old ones.
func (l *Listener) Reachable() bool {
	file, err := os.Lstat(l.path)
	return err == nil && os.SameFile(file, l.file)
}

// Close removes the socket. It does not wait for the requests that are being served.
func (l *Listener) Close() (err error) {
	if l.Reachable() {
		err = os.Remove(l.path)
	}
	return errors.Join(err, l.socket.Close())
}

func (l *Listener) accept(handle func(Request) Reply) {
	const whileOutOfDescriptors = 100 * time.Millisecond
	for {
		conn, err := l.socket.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(whileOutOfDescriptors)
			continue
		}
		go func() {
			defer conn.Close()
			if client, err := peer.CredentialsOf(conn); err == nil && admits(client) {
				_ = conn.SetReadDeadline(time.Now().Add(requestTimeout)) // it fails only once closed, as the read then does
				converse(conn, handle)
			}
		}()
	}
}

// admits is HotSpot's rule: the same user and group, or root.
func admits(client peer.Credentials) bool {
	return client.User == 0 || client.User == os.Geteuid() && client.Group == os.Getegid()
}
