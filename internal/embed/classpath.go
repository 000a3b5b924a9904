package embed

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/troupe-vm/troupe/internal/bundle"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// resolveClassPath returns the paths of the class path, and a bundle's flags. It gives o
// what it has mounted, even if it fails, and a bundle's runtime unless c names another.
func resolveClassPath(c *api.Config, o *options.Options) (program options.Program, err error) {
	hasBundle := false
	for _, entry := range c.ClassPath {
		switch {
		case entry.Embedded != nil:
			paths, mount, err := bundle.MountJars(entry.Embedded.FS, entry.Embedded.Patterns)
			if err != nil {
				return program, fmt.Errorf("WithClassPathFS: %w", err)
			}
			program.ClassPath, o.Mounts = append(program.ClassPath, paths...), append(o.Mounts, mount)
		case entry.Bundle != nil:
			if hasBundle {
				return program, errors.New("a VM can have only one bundle: give troupe bundle all the jars")
			}
			b, err := bundle.Open(mem.FilePart{Memory: entry.Bundle.Contents, Size: len(entry.Bundle.Contents)})
			if err != nil {
				return program, err
			}
			if o.Mounts = append(o.Mounts, b); c.JavaHome == "" {
				b.UseRuntime(o, entry.Bundle.Source())
			}
			hasBundle, program.Flags, program.ClassPath = true, b.Program.Flags, append(program.ClassPath, b.Program.ClassPath...)
		default:
			if err := checkEntry(entry.Path); err != nil {
				return program, fmt.Errorf("class path entry %q: %w", entry.Path, err)
			}
			program.ClassPath = append(program.ClassPath, entry.Path)
		}
	}
	return program, nil
}

func checkEntry(entry string) error {
	if strings.Contains(entry, ":") {
		return errors.New("give each entry as an argument of its own, with no colon")
	}
	if entry == "*" || strings.HasSuffix(entry, "/*") {
		entry = strings.TrimSuffix(entry, "*") + "."
	}
	_, err := os.Stat(entry)
	return errors.Unwrap(err)
}
