package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
)

// makeCache writes an executable that has no cache, but flags that make one, and runs it. That also shows that the bundle can start.
//
// Only --train runs the program, which may be a server, or change files. Otherwise the VM loads
// its main class, or for a Go package one class of each jar, so that the snapshot has all that reading jars takes.
func (m *maker) makeCache(ctx context.Context, p parts) ([]byte, error) {
	trainer, archive, list := filepath.Join(m.scratch, "trainer"), filepath.Join(m.scratch, cacheEntry), filepath.Join(m.scratch, "classlist")
	program, disabled := &p.manifest.Program, m.Launch.Options.SharedCache.Disabled
	flags := []string{"-XX:ArchiveClassesAtExit=" + archive}
	switch {
	case disabled && m.AsPackage:
		return nil, nil
	case disabled:
		flags = nil
	case m.AsPackage && !m.Train:
		program.Mode, flags = options.ModeNone, []string{"-Xshare:dump", "-XX:SharedArchiveFile=" + archive, "-XX:SharedClassListFile=" + list}
		if err := sharedcache.WriteClassList(list, m.app.firstClasses()); err != nil {
			return nil, err
		}
	}
	program.Flags, p.manifest.DryRun = slices.Concat(program.Flags, flags), !m.Train
	if err := p.writeFile(trainer, 0o700); err != nil {
		return nil, err
	}
	run := command(ctx, trainer, m.Launch.Args...)
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stdout, os.Stderr
	// A server is trained until it is interrupted.
	if err := run.Run(); err != nil && (!m.Train || ctx.Err() == nil) {
		return nil, fmt.Errorf("the program has failed in a trial of the bundle: %w", err)
	}
	cache, err := os.ReadFile(archive)
	if errors.Is(err, fs.ErrNotExist) {
		if disabled {
			return nil, nil
		}
		err = errors.New("the program has ended without writing its cache")
	}
	return cache, err
}

// firstClasses names one class of each jar.
func (p *classPath) firstClasses() (names []string) {
	for _, f := range p.files {
		jar, err := openJar(f.contents)
		for i := 0; err == nil && i < len(jar.File); i++ {
			// A hyphen is in META-INF and module-info, and in no class's name.
			if name, isClass := strings.CutSuffix(jar.File[i].Name, ".class"); isClass && !strings.Contains(name, "-") {
				names = append(names, name)
				break
			}
		}
	}
	return names
}
