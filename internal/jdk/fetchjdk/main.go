// Fetchjdk installs a JDK in the directory that it is given, so that the build
// scripts need no tool for that but Go.
package main

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A release is a JDK as a gzipped tar file with one top directory.
type release struct{ url, sha256 string }

// temurin is the build that Troupe is tested with.
var temurin = release{
	url:    "https://github.com/adoptium/temurin25-binaries/releases/download/jdk-25.0.3%2B9/OpenJDK25U-jdk_x64_linux_hotspot_25.0.3_9.tar.gz",
	sha256: "69264a7a211bf5029830d07bc3370f879769d62ebc5b5488e90c9343a2da0e1f",
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: fetchjdk DIR")
		os.Exit(2)
	}
	fmt.Fprintf(os.Stderr, "Installing %s in %s\n", temurin.url, os.Args[1])
	if err := temurin.install(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "fetchjdk:", err)
		os.Exit(1)
	}
}

// install downloads the release into dir, atomically.
func (r release) install(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	archive, err := os.Create(filepath.Join(draft, "archive"))
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := r.download(archive); err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	home := filepath.Join(draft, "home")
	if err := unpack(archive, home); err != nil {
		return fmt.Errorf("unpack %s: %w", r.url, err)
	}
	return os.Rename(home, dir)
}

func (r release) download(to io.Writer) error {
	response, err := http.Get(r.url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get %s: %s", r.url, response.Status)
	}
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, digest), response.Body); err != nil {
		return fmt.Errorf("get %s: %w", r.url, err)
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != r.sha256 {
		return fmt.Errorf("%s has the SHA-256 %s, want %s", r.url, got, r.sha256)
	}
	return nil
}

// unpack makes dir the archive's top directory.
func unpack(archive io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := extract(root, entry, entries); err != nil {
			return err
		}
	}
}

func extract(root *os.Root, entry *tar.Header, content io.Reader) error {
	name := belowTop(entry.Name)
	if name == "" {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(entry.Linkname, name)
	case tar.TypeLink:
		return root.Link(belowTop(entry.Linkname), name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, entry.FileInfo().Mode().Perm())
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return fmt.Errorf("%s is of the unknown type %q", entry.Name, entry.Typeflag)
}

func belowTop(name string) string {
	_, rest, _ := strings.Cut(path.Clean(name), "/")
	return rest
}
