package attach

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/platform/peer"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func echo(r Request) Reply {
	return Reply{fmt.Sprintf("%s %q", r.Operation, r.Args), r.Operation == "fail"}
}

func TestRequests(t *testing.T) {
	l, err := Listen(t.TempDir(), echo)
	check(t, err)
	defer l.Close()
	for request, want := range map[string]string{
		"1|jcmd|GC.run|||":             "0\njcmd [\"GC.run\" \"\" \"\"]",
		"1|getversion|options|||":      "0\n2",
		"2|23|load streaming=0|a||bc|": "0\nload [\"a\" \"\" \"bc\"]",
		"2|5|fail|":                    "-1\nfail []",
		"3|":                           "101\n",
		"1|jcmd|":                      "-1\nThe request is malformed",
		"2|99|short|":                  "-1\nThe request is malformed",
		"2|-1|":                        "-1\nThe request is malformed",
		"2|9999999999|":                "-1\nThe request is malformed",
		"":                             "-1\nThe request is malformed",
		strings.Repeat("1", mostBytes): "-1\nThe request is malformed",
	} {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: l.path})
		check(t, err)
		_, err = io.WriteString(conn, strings.ReplaceAll(request, "|", "\x00"))
		check(t, errors.Join(err, conn.CloseWrite()))
		reply, err := io.ReadAll(conn)
		check(t, errors.Join(err, conn.Close()))
		if !strings.HasPrefix(string(reply), want) {
			t.Errorf("%.40q is answered with %q, want %q", request, reply, want)
		}
	}
}

func TestSocketsLife(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ".java_pid"+strconv.Itoa(os.Getpid()))
	check(t, os.WriteFile(path, nil, 0o644)) // a dead process's
	l, err := Listen(dir, echo)
	check(t, err)
	if info, err := os.Stat(path); err != nil || info.Mode() != os.ModeSocket|0o600 || !l.Reachable() {
		t.Errorf("the socket is %v, %v", info, err)
	}
	if _, err := Listen(dir, echo); !errors.Is(err, ErrTaken) {
		t.Errorf("a second listener gets %v", err)
	}
	check(t, l.Close())
	if left, _ := os.ReadDir(dir); len(left) > 0 || l.Reachable() {
		t.Errorf("%v is left", left)
	}
}

func TestOnlyAStaleSocketIsRemoved(t *testing.T) {
	dir := t.TempDir()
	l, err := Listen(dir, echo)
	check(t, err)
	RemoveStale(dir)
	if !l.Reachable() {
		t.Error("a socket that answers is removed")
	}
	check(t, l.socket.Close()) // as a kill would
	RemoveStale(dir)
	if l.Reachable() {
		t.Error("a dead socket is left")
	}
}

func TestRequested(t *testing.T) {
	dir := t.TempDir()
	before := Requested(dir)
	check(t, os.WriteFile(filepath.Join(dir, ".attach_pid"+strconv.Itoa(os.Getpid())), nil, 0o600))
	if before || !Requested(dir) {
		t.Errorf("without the file it is %v, and with it %v", before, Requested(dir))
	}
}

func TestOnlyTheSameUserIsAdmitted(t *testing.T) {
	uid, gid := os.Geteuid(), os.Getegid()
	for client, want := range map[peer.Credentials]bool{{User: uid, Group: gid}: true, {User: 0, Group: gid + 1}: true, {User: uid + 1, Group: gid}: false} {
		if admits(client) != want {
			t.Errorf("admits(%+v) is not %v", client, want)
		}
	}
}
