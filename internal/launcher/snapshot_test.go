package launcher

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if IsSnapshotCommand(os.Args[1:]) {
		os.Exit(Run(os.Args[1:]))
	}
	m.Run()
}

// A subreaper adopts orphans as the first process of a container does.
func TestAnAdoptedMakerLeavesNoZombie(t *testing.T) {
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), command().delegate([]byte("{}"), false)); err != nil {
		t.Fatal(err)
	}
	hasChild := func() bool {
		return unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil
	}
	for deadline := time.Now().Add(30 * time.Second); hasChild(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nobody has waited for the maker")
		}
	}
}
