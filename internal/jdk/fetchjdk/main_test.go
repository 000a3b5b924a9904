package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// serve returns a small release on a local server.
func serve(t *testing.T) release {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	err := entries.AddFS(fstest.MapFS{
		"jdk-25/bin/javac":  {Data: []byte("compiler"), Mode: 0o755},
		"jdk-25/legal/link": {Data: []byte("../bin/javac"), Mode: os.ModeSymlink},
	})
	if err := errors.Join(err, entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/jdk", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive.Bytes()) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return release{server.URL + "/jdk", fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))}
}

func TestInstall(t *testing.T) {
	home := filepath.Join(t.TempDir(), "build", "jdk")
	if err := serve(t).install(home); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(home, "bin/javac")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("javac is %v: %v", info, err)
	}
	if text, err := os.ReadFile(filepath.Join(home, "legal/link")); string(text) != "compiler" {
		t.Errorf("the link leads to %q: %v", text, err)
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	good := serve(t)
	for want, bad := range map[string]release{"has the SHA-256": {good.url, "00"}, "404": {good.url + "x", good.sha256}} {
		dir := t.TempDir()
		err := bad.install(filepath.Join(dir, "jdk"))
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and %v, want an error with %q", err, left, want)
		}
	}
}
