package jdk

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An overlay is a Java home whose commands and VM are all Troupe. Nearly everything else is a symbolic
// link into a real JDK. The commands are hard links to one copy of the launcher, so each learns its
// name and its home from its own path, however it was reached, and needs no environment variable.

// overlayMark is the file that distinguishes an overlay from other directories that have a bin.
// It holds markText and the JDK's directory, for people to read.
const (
	overlayMark = "troupe-home"
	markText    = "The commands in bin and the VM in lib/server are Troupe. The rest links to the JDK in\n"
)

// MakeOverlay creates an overlay of home in dir, which must be absent or empty. It takes the VM's
// library from beside the launcher. If there is none, it makes the overlay all the same, and returns a warning.
func MakeOverlay(dir string, home Home, launcher string) (warning string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty", dir)
	}
	library, err := os.ReadFile(filepath.Join(filepath.Dir(launcher), VMLibrary))
	if errors.Is(err, fs.ErrNotExist) {
		library, warning = standInLibrary(), noLibrary
	} else if err != nil {
		return "", err
	}
	overlay := Home{Dir: dir}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return "", err
	}
	home.Dir = cmp.Or(Beneath(home.Dir), home.Dir) // so that an overlay made from another does not depend on it
	if err = errors.Join(installVM(overlay, library), linkContents(overlay, home), installCommands(overlay, home, launcher)); err == nil {
		return warning, os.WriteFile(filepath.Join(dir, overlayMark), []byte(markText+home.Dir+"\n"), 0o644)
	}
	// Leave the directory empty again, for another attempt.
	made, _ := os.ReadDir(dir)
	for _, entry := range made {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
	}
	return "", err
}

// Beneath returns the directory of the JDK that an overlay links to. For any other directory it returns "".
func Beneath(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, overlayMark)); err != nil {
		return ""
	}
	release, err := os.Readlink(filepath.Join(dir, "release"))
	if err != nil {
		return ""
	}
	return filepath.Dir(release)
}

func linkContents(overlay, home Home) error {
	// These two start the VM of the home that they lie in, once links have been resolved.
	copied := []string{"libjli.so", "jexec"}
	err := errors.Join(
		linkEntries(overlay.Dir, home.Dir, func(name string) bool { return name != "bin" && name != "lib" && name != overlayMark }),
		linkEntries(overlay.LibDir(), home.LibDir(), func(name string) bool {
			return name != "server" && name != vmConfig && !slices.Contains(copied, name) && !holdsVM(filepath.Join(home.LibDir(), name))
		}),
	)
	// Scripts preload the signal-chaining library from the VM's directory too.
	if holdsVM(filepath.Dir(home.VM())) {
		err = errors.Join(err, linkEntries(filepath.Dir(overlay.VM()), filepath.Dir(home.VM()), func(name string) bool { return name == "libjsig.so" }))
	}
	for _, name := range copied {
		if failure := copyProgram(filepath.Join(overlay.LibDir(), name), filepath.Join(home.LibDir(), name)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// linkEntries gives dir a link to each entry of from that is wanted.
func linkEntries(dir, from string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !wanted(entry.Name()) {
			continue
		}
		target, err := filepath.EvalSymlinks(filepath.Join(from, entry.Name()))
		if err == nil {
			err = os.Symlink(target, filepath.Join(dir, entry.Name()))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // distributions leave links to optional packages
			return err
		}
	}
	return nil
}

func copyProgram(to, from string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, program, 0o755)
}

func installCommands(overlay, home Home, launcher string) error {
	if err := copyProgram(overlay.Tool("java"), launcher); err != nil {
		return err
	}
	for name := range tools() {
		if _, err := os.Stat(home.Tool(name)); err != nil {
			continue // a jlinked runtime has only the tools of its modules
		}
		if err := os.Link(overlay.Tool("java"), overlay.Tool(name)); err != nil {
			return err
		}
	}
	return nil
}

// OverlayOf returns the overlay that an executable belongs to, or "". If the
// executable is a command other than java, it also returns that tool.
func OverlayOf(executable string) (dir string, tool *Tool) {
	dir = filepath.Dir(filepath.Dir(executable))
	if _, err := os.Stat(filepath.Join(dir, overlayMark)); err != nil {
		return "", nil
	}
	if found, ok := tools()[filepath.Base(executable)]; ok {
		tool = &found
	}
	return dir, tool
}
