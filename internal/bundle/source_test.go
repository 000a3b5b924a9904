package bundle

import (
	"bytes"
	"embed"
	"io/fs"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/thread"
)

func TestSourceHasEveryFileOfTheVM(t *testing.T) {
	const module = "github.com/troupe-vm/troupe/"
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{$p := .ImportPath}}{{range .GoFiles}}{{$p}}/{{.}} {{end}}{{range .SFiles}}{{$p}}/{{.}} {{end}}`, module+"internal/launcher").Output()
	if err != nil {
		t.Fatal(err)
	}
	embedded := map[string]bool{}
	for name, tree := range sourceTrees() {
		_ = fs.WalkDir(tree, ".", func(file string, _ fs.DirEntry, _ error) error {
			embedded[module+path.Join(name, file)] = true
			return nil
		})
	}
	for file := range strings.FieldsSeq(string(listing)) {
		// Package actors has only the messages for a host, and internal itself has no code.
		if dir := path.Dir(file); strings.HasPrefix(file, module) && !embedded[file] && dir != module+"actors" && dir != module+"internal" {
			t.Errorf("%s is not embedded: extend the patterns in a sourcefiles.go", file)
		}
	}
}

// This is what notices if a release of Go stores an embedded file's digest in another way.
func TestFileDigestsFollowContents(t *testing.T) {
	const size = 16
	digests, seen := appendFileDigests(nil, thread.SourceFiles), map[string]bool{}
	for ; len(digests) > 0; digests = digests[size:] {
		if digest := string(digests[:size]); seen[digest] || digest == strings.Repeat("\x00", size) {
			t.Errorf("the digest %x is empty, or is that of two files", digest)
		} else {
			seen[digest] = true
		}
	}
	if len(seen) < 2 {
		t.Errorf("there are %d digests", len(seen))
	}
	if own := appendFileDigests(nil, ownSource); len(own) != size || !bytes.Contains(appendFileDigests(nil, sourceTrees()["internal"]), own) {
		t.Errorf("source.go has another digest here, %x, than under another name", own)
	}
}

//go:embed source.go source_test.go
var ownSource embed.FS
