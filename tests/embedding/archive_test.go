package embedding

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestArchiveIsWrittenAtClose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.aot")
	live := func(flags ...string) (string, error) {
		var log bytes.Buffer
		vm, err := troupe.New(background, troupe.WithStderr(&log), troupe.WithOptions("-Xshareclasses:verbose"), troupe.WithOptions(flags...))
		if err == nil {
			err = vm.Close(background)
		}
		return log.String(), err
	}
	if _, err := live("-XX:AOTCacheOutput=" + path); err != nil {
		t.Fatal(err)
	}
	if log, err := live("-XX:AOTMode=on", "-XX:AOTCache="+path); err != nil || !strings.Contains(log, "the snapshot is from "+path) {
		t.Errorf("got %v, and the log:\n%s", err, log)
	}
	for want, flags := range map[string][]string{
		"cannot write the archive":    {"-XX:SharedArchiveFile=" + path, "-XX:ArchiveClassesAtExit=" + path + "/top"},
		"cannot use the archive":      {"-XX:AOTMode=on", "-XX:AOTCache=" + path + ".missing"},
		"an embedded one cannot have": {"-Xshare:dump"},
	} {
		if _, err := live(flags...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}
