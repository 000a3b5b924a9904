package embedding

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestEachVMHasItsOwnAgent(t *testing.T) {
	var archive bytes.Buffer
	jar, path := zip.NewWriter(&archive), filepath.Join(t.TempDir(), "agent.jar")
	manifest, err := jar.Create("META-INF/MANIFEST.MF")
	if err == nil {
		_, err = io.WriteString(manifest, "Premain-Class: Premain\r\nCan-Retransform-Classes: true\r\n")
	}
	if err != nil || jar.Close() != nil || os.WriteFile(path, archive.Bytes(), 0o644) != nil {
		t.Fatal("cannot write", path, err)
	}
	for _, name := range []string{"first", "second"} {
		vm := newVM(t, troupe.WithOptions("-javaagent:"+path+"="+name))
		got(vm.CallStatic(background, "Premain", "retransform")).is(t, name+" saw Premain")
	}
}
