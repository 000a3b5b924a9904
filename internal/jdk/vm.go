package jdk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/elf"
)

// VMLibrary is the name of the library that holds a VM, for the C programs that host one.
const VMLibrary = "libjvm.so"

// VMSymbolVersion is the version that the JDK's libraries ask of that library's symbols. Without it the loader aborts.
const VMSymbolVersion = "SUNWprivate_1.1"

// vmConfig lists a home's VMs for the JDK's launcher. It is in lib.
const vmConfig = "jvm.cfg"

// noLibrary is what a home says if it was made without Troupe's library.
const noLibrary = "this Java home was made without Troupe's " + VMLibrary + ", so C programs, jlink and jpackage cannot use it. " +
	"Put the library beside the troupe command, as make build does where there is a gcc, and make the home again"

// VM returns the path at which C programs look for the home's VM.
func (h Home) VM() string { return filepath.Join(h.LibDir(), "server", VMLibrary) }

// holdsVM reports whether dir is the directory of a VM, such as lib/server.
func holdsVM(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, VMLibrary))
	return err == nil
}

// installVM makes library the one VM of a home that has none.
func installVM(home Home, library []byte) error {
	if err := os.MkdirAll(filepath.Dir(home.VM()), 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(home.VM(), library, 0o644),
		os.WriteFile(filepath.Join(home.LibDir(), vmConfig), []byte("-server KNOWN\n-client IGNORE\n"), 0o644),
	)
}

// ReplaceVM gives a runtime that jlink has just made a copy of an overlay's VM, and removes HotSpot from it.
func ReplaceVM(image, overlay Home) error {
	library, err := os.ReadFile(overlay.VM())
	if err != nil {
		return err
	} else if bytes.Equal(library, standInLibrary()) {
		return errors.New(noLibrary)
	}
	if java, _ := os.ReadFile(filepath.Join(image.LibDir(), "libjava.so")); !elf.File(java).IsForThisMachine() {
		return fmt.Errorf("the image in %s is for another platform than this build of Troupe", image.Dir)
	}
	err = filepath.WalkDir(image.LibDir(), func(path string, _ fs.DirEntry, err error) error {
		if name := filepath.Base(path); name == VMLibrary || name == vmConfig || strings.HasPrefix(name, "classes") && strings.HasSuffix(name, ".jsa") {
			return os.Remove(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	return installVM(image, library)
}
