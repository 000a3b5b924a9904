package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Bundled is the part of the cache's settings that a bundle gives. No flag sets it.
type Bundled struct {
	// Source is a digest of Troupe's source and Go's release, which archives depend on in place of a build ID.
	// It is "" unless the VM runs a bundle's runtime.
	Source string
	// Archive is empty if the bundle has none.
	Archive mem.FilePart
}

// Program is a command line that was fixed when a bundle was made.
type Program struct {
	Flags     []string // as Options.VMArguments has them
	ClassPath []string
	Mode      Mode
	What      string // as in a Launch
}

// ParseBundled is ParseCommandLine for a bundle, all of whose arguments are its program's. The
// environment's variables add flags, which override the bundle's. CLASSPATH is ignored.
func ParseBundled(p Program, args []string, getenv func(string) string) (_ *Launch, err error) {
	c := &commandLine{Launch: Launch{Options: Default()}, table: newTable()}
	c.Options.InLocale = true
	if c.linkedArgs, err = c.table.parseAll(p.Flags); err != nil {
		return nil, err
	}
	if err := c.readLauncherVariable(getenv("JDK_JAVA_OPTIONS")); err != nil {
		return nil, fmt.Errorf("in JDK_JAVA_OPTIONS: %w", err)
	}
	c.Mode, c.What, c.Args = p.Mode, p.What, args
	c.pass(launcherProperty)
	c.pass("-D" + classPathKey + "=" + strings.Join(p.ClassPath, pathSeparator))
	c.passCommand()
	return c.finish(getenv)
}

// ClassPath returns the entries of the class path that flags have given, if they have.
func (l *Launch) ClassPath() []string {
	defined := slices.DeleteFunc(slices.Clone(l.Options.Properties), func(p Property) bool { return p.Key != classPathKey })
	if l.Mode == ModeClass {
		defined = defined[1:] // the default
	}
	switch {
	case l.Mode == ModeJar:
		return []string{l.What}
	case len(defined) == 0:
		return nil
	}
	return splitPath(defined[len(defined)-1].Value)
}

// Unmount closes the Mounts.
func (o *Options) Unmount() (err error) {
	for _, mount := range o.Mounts {
		err = errors.Join(err, mount.Close())
	}
	return err
}
