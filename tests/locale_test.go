package tests

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// makeLocale compiles a locale whose encoding has that name, and returns the environment that chooses it.
func makeLocale(t *testing.T, encoding string) []string {
	t.Helper()
	var characters strings.Builder
	for c := range 256 {
		fmt.Fprintf(&characters, "<U%04X> \\x%02x\n", c, c)
	}
	w := workspace{t, t.TempDir()}
	w.write("charmap", "<code_set_name> "+encoding+"\nCHARMAP\n"+characters.String()+"END CHARMAP\n")
	w.write("source", "LC_CTYPE\nEND LC_CTYPE\n")
	// Status 1 is for the warnings about the categories that are left out.
	localedef := exec.CommandContext(t.Context(), "localedef", "-c", "-f", w.path("charmap"), "-i", w.path("source"), w.path("made"))
	if output, err := localedef.CombinedOutput(); err != nil && localedef.ProcessState.ExitCode() != 1 {
		t.Fatalf("localedef: %v\n%s", err, output)
	}
	return words("LOCPATH="+w.dir, "LC_ALL=", "LANG=C", "LC_CTYPE=made")
}

func TestPropertiesFollowTheLocale(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/locale/Accented.java")
	for _, c := range []struct {
		name       string
		env        []string
		word, want string
	}{
		{"Latin-1", makeLocale(t, "ISO-8859-1"), "\xe9\xc3\xa9", "[233, 195, 169]"},
		{"Latin-9", makeLocale(t, "ISO-8859-15"), "\xa4", "[8364]"},
		{"an encoding that Java lacks", makeLocale(t, "UNHEARD-OF"), "é", "[233]"},
		{"C", words("LC_ALL=C"), "é", "[233]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			troupe(t).run(t, invocation{env: c.env, args: words("-Dword="+c.word, "-cp", classes, "Accented")}).expect(t, 0, c.want)
		})
	}
}
