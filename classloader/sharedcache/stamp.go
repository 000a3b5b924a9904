package sharedcache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// stampOf names a build of Troupe with a JDK.
func stampOf(javaHome string) (string, error) {
	program, programErr := build()
	image, err := os.Stat(filepath.Join(javaHome, "lib", "modules"))
	if err = cmp.Or(programErr, err); err != nil {
		return "", err
	}
	return KeyOf(program, javaHome, versionOf(image)).short(), nil
}

// versionOf has whole seconds, which is all that the layers of a container image keep.
func versionOf(file fs.FileInfo) string { return fmt.Sprint(file.Size(), file.ModTime().Unix()) }

var build = sync.OnceValues(func() (string, error) { return buildOf("/proc/self/exe") })

// buildOf names a program by its start, where the linker puts a digest of the rest.
// One that has been linked without that is told by its file.
func buildOf(path string) (string, error) {
	const buildIDWithin = 32 << 10
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	start := make([]byte, buildIDWithin)
	if _, err = io.ReadFull(program, start); err != nil {
		return "", err
	}
	sum := sha256.Sum256(start)
	if hasBuildID(start) {
		return string(sum[:]), nil
	}
	info, err := program.Stat()
	if err != nil {
		return "", err
	}
	target, _ := os.Readlink(path) // some package stores give every file the same time
	return string(sum[:]) + target + versionOf(info), nil
}

// hasBuildID looks for Go's ELF note, with more in it than the word that some build tools put there.
func hasBuildID(start []byte) bool {
	const typeAndName, shortest = "\x04\x00\x00\x00Go\x00\x00", 40
	at := bytes.Index(start, []byte(typeAndName))
	return at >= 4 && order.Uint32(start[at-4:]) >= shortest
}
