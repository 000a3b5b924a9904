package sharedcache

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"sync"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/dl"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/platform/vfs"
)

func imageIn(javaHome string) string { return filepath.Join(javaHome, "lib", "modules") }

// inputsOf returns what everything cached depends on: this build of Troupe, and at most two files.
func inputsOf(javaHome string) (program string, inputs []input) {
	if !vfs.Contains(javaHome) { // whose path is a digest of its contents
		inputs = []input{{imageIn(javaHome), KeyOf(javaHome)}}
	}
	if program = build(); program == "" {
		inputs = append(inputs, ownFile())
	}
	return program, inputs
}

// archiveInputsOf is inputsOf for an archive. A bundle's is made before the program that holds it, so it cannot depend on a build ID.
func archiveInputsOf(o *options.Options) (build Key, inputs []input) {
	if source := o.SharedCache.Bundled.Source; source != "" {
		return KeyOf(source, o.JavaHome), nil
	}
	program, inputs := inputsOf(o.JavaHome)
	return KeyOf(program), inputs
}

// setStamp derives the prefix of file names from this build of Troupe and the JDK.
func (c *Cache) setStamp(javaHome string) error {
	program, inputs := inputsOf(javaHome)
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

// ownFile is the file that holds this code: the process's executable, or a library that it has loaded.
func ownFile() input {
	if _, library := dl.Self(); library != "" {
		return input{library, KeyOf(library)}
	}
	path, _ := os.Readlink(proc.Executable)
	return input{proc.Executable, KeyOf(path)}
}

// build reads memory and not the file, which an upgrade may have replaced since it was loaded.
var build = sync.OnceValue(func() string {
	start, _ := dl.Self()
	return buildOf(elf.FirstSegment(start))
})

// buildOf returns a digest of a program's first pages, which hold its Go build ID.
// It returns "" for a program that has been linked without one.
func buildOf(program elf.File) string {
	const buildIDWithin = 32 << 10
	start := program[:min(len(program), buildIDWithin)]
	if !start.HasGoBuildID() {
		return ""
	}
	sum := sha256.Sum256(start)
	return string(sum[:])
}
