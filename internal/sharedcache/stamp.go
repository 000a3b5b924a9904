package sharedcache

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

func imageIn(javaHome string) string { return filepath.Join(javaHome, "lib", "modules") }

// inputsOf returns what everything cached depends on: this build of Troupe, and at most two files.
func inputsOf(javaHome string) (program string, inputs []input, err error) {
	if program, err = build(); err != nil {
		return "", nil, err
	}
	inputs = []input{{imageIn(javaHome), KeyOf(javaHome)}}
	if program == "" {
		path, _ := os.Readlink(proc.Executable)
		inputs = append(inputs, input{proc.Executable, KeyOf(path)})
	}
	return program, inputs, nil
}

// setStamp derives the prefix of file names from this build of Troupe and the JDK.
func (c *Cache) setStamp(javaHome string) error {
	program, inputs, err := inputsOf(javaHome)
	if err != nil {
		return err
	}
	c.inputs = inputs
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

var build = sync.OnceValues(func() (string, error) { return buildOf(proc.Executable) })

// buildOf returns a digest of a program's first pages, which hold its Go build ID.
// It returns "" for a program that has been linked without one.
func buildOf(path string) (string, error) {
	const buildIDWithin = 32 << 10
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	start := make([]byte, buildIDWithin)
	if _, err = io.ReadFull(program, start); err != nil || !elf.File(start).HasGoBuildID() {
		return "", err
	}
	sum := sha256.Sum256(start)
	return string(sum[:]), nil
}
