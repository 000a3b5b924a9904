package jdk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// An overlay is a Java home whose commands are all Troupe. Everything but bin is a
// symbolic link into a real JDK. The commands are hard links to one copy of the
// launcher, so each learns its name and its home from its own path, however it
// was reached, and needs no environment variable.

// overlayMark is the file that distinguishes an overlay from other directories that have a bin.
const overlayMark = "troupe-home"

// MakeOverlay creates an overlay of home in dir, which must be absent or empty.
func MakeOverlay(dir string, home Home, launcher string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	if err = errors.Join(linkContents(dir, home), installCommands(dir, home, launcher)); err == nil {
		return os.WriteFile(filepath.Join(dir, overlayMark), []byte("The commands in bin run on Troupe. The rest links to a JDK.\n"), 0o644)
	}
	// Leave the directory empty again, for another attempt.
	made, _ := os.ReadDir(dir)
	for _, entry := range made {
		_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
	}
	return err
}

func linkContents(dir string, home Home) error {
	entries, err := os.ReadDir(home.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == "bin" || entry.Name() == overlayMark {
			continue
		}
		// Resolved, so that an overlay made from another does not depend on it.
		target, err := filepath.EvalSymlinks(filepath.Join(home.Dir, entry.Name()))
		if err == nil {
			err = os.Symlink(target, filepath.Join(dir, entry.Name()))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // distributions leave links to optional packages
			return err
		}
	}
	return nil
}

func installCommands(dir string, home Home, launcher string) error {
	overlay := Home{Dir: dir}
	program, err := os.ReadFile(launcher)
	if err != nil {
		return err
	}
	if err := os.WriteFile(overlay.Tool("java"), program, 0o755); err != nil {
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
