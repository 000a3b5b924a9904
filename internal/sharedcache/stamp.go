package sharedcache

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"sync"
)

const ownProgram = "/proc/self/exe"

func imageIn(javaHome string) string { return filepath.Join(javaHome, "lib", "modules") }

// setStamp names this build of Troupe with a JDK.
func (c *Cache) setStamp(javaHome string) error {
	program, err := build()
	if err != nil {
		return err
	}
	c.inputs = []input{{imageIn(javaHome), KeyOf(javaHome)}}
	if program == "" {
		path, _ := os.Readlink(ownProgram)
		c.inputs = append(c.inputs, input{ownProgram, KeyOf(path)})
	}
	parts := []string{program, javaHome}
	for _, in := range c.inputs {
		name, err := c.identify(in)
		if err != nil {
			return err
		}
		parts = append(parts, string(name[:]))
	}
	c.stamp = KeyOf(parts...).short()
	return nil
}

var build = sync.OnceValues(func() (string, error) { return buildOf(ownProgram) })

// buildOf names a program by its start, where the linker puts a digest of the rest.
// It returns "" for one that has been linked without that.
func buildOf(path string) (string, error) {
	const buildIDWithin = 32 << 10
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	start := make([]byte, buildIDWithin)
	if _, err = io.ReadFull(program, start); err != nil || !hasBuildID(start) {
		return "", err
	}
	sum := sha256.Sum256(start)
	return string(sum[:]), nil
}

// hasBuildID looks for Go's ELF note, with more in it than the word that some build tools put there.
func hasBuildID(start []byte) bool {
	const typeAndName, shortest = "\x04\x00\x00\x00Go\x00\x00", 40
	at := bytes.Index(start, []byte(typeAndName))
	return at >= 4 && order.Uint32(start[at-4:]) >= shortest
}
