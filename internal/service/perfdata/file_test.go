package perfdata

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadersSeeChanges(t *testing.T) {
	tmp, c := t.TempDir(), new(Counters)
	f, err := Create(tmp)
	check(t, err)
	c.SetText("cause", "a long one", 12)
	check(t, f.Write(c))
	view, err := Map(tmp, os.Getpid())
	check(t, err)
	defer func() { check(t, osfile.Unmap(view)) }()

	c.SetText("cause", "short", 12)
	c.SetLong("count", Events, 0x0102)
	c.SetText("too much", "", Size)
	check(t, f.Write(c))
	if len(view) != Size || view[entriesAt] != 2 || c.Has("too much") || !bytes.Contains(view, []byte("short\x00\x00")) || order.Uint64(view[c.offsets["count"]:]) != 0x0102 {
		t.Errorf("the file starts %q", view[:200])
	}
	if _, err := Create(tmp); err == nil {
		t.Error("a file that is in use was taken over")
	}

	const beyondAnyProcess = "99999999"
	check(t, os.WriteFile(filepath.Join(f.path, beyondAnyProcess), nil, 0o600))
	f.Sweep()
	check(t, f.Remove())
	if left, _ := os.ReadDir(f.path); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestADirectoryThatOthersCanChangeIsRefused(t *testing.T) {
	tmp := t.TempDir()
	f, err := Create(tmp)
	check(t, err)
	check(t, f.Remove())
	check(t, os.Chmod(f.path, 0o777))
	if _, err := Create(tmp); err == nil || !strings.Contains(err.Error(), "not this user's alone") {
		t.Errorf("a writable directory gives %v", err)
	}
	check(t, os.Remove(f.path))
	check(t, os.Symlink(t.TempDir(), f.path))
	if _, err := Create(tmp); err == nil {
		t.Error("a link was followed")
	}
}
