package vfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
	"time"
)

func text(name, contents string) File {
	return File{Name: name, Size: int64(len(contents)), Contents: func() ([]byte, error) { return []byte(contents), nil }}
}

func TestMountLastsUntilItsLastUser(t *testing.T) {
	files := []File{text("a/b/note", "hello"), text("a/empty", "")}
	first, err := NewMount(1, time.Now(), files)
	second, again := NewMount(1, time.Now(), files)
	if err := errors.Join(err, again, first.Close(), first.Close()); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"/a/b/../b/note": "hello", "/a/empty": ""} {
		before, err := ReadFile(Dir(1) + name)
		path, failure := RealPath(Dir(1) + name)
		copied, unread := os.ReadFile(path)
		after, late := ReadFile(Dir(1) + name)
		if err := errors.Join(err, failure, unread, late); err != nil || string(before) != want || string(copied) != want || string(after) != want {
			t.Errorf("%s is %q, its copy %q, and then %q: %v", name, before, copied, after, err)
		}
	}
	for name, want := range map[string]error{"/a/absent": fs.ErrNotExist, "/../../../etc": fs.ErrNotExist, "/a/empty/": syscall.ENOTDIR, "/a/b": syscall.EISDIR} {
		if _, err := ReadFile(Dir(1) + name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if err := second.Close(); err != nil || InUse() {
		t.Errorf("it is still mounted: %v", err)
	}
}

func TestMountRefusesBadNames(t *testing.T) {
	for _, name := range []string{"", ".", "../x", "/x", "note", "note/x", "dir"} {
		if _, err := NewMount(2, time.Now(), []File{text("note", ""), text("dir/note", ""), text(name, "")}); err == nil || InUse() {
			t.Errorf("%q is accepted", name)
		}
	}
}
