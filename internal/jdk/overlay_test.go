package jdk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnOverlayIsKnownByItsLinksAndNotItsText(t *testing.T) {
	overlay, home := t.TempDir(), t.TempDir()
	err := errors.Join(os.WriteFile(filepath.Join(overlay, overlayMark), []byte("other words\n"), 0o644),
		os.Symlink(filepath.Join(home, "release"), filepath.Join(overlay, "release")))
	if err != nil {
		t.Fatal(err)
	}
	if got := [2]string{Beneath(overlay), Beneath(home)}; got != [2]string{home, ""} {
		t.Errorf("beneath the overlay and the JDK: %q", got)
	}
}
