package embedding

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestCrashOnOutOfMemorySparesTheHost(t *testing.T) {
	var stdout bytes.Buffer
	report := t.TempDir() + "/report"
	vm := newVM(t, troupe.WithStdout(&stdout), troupe.WithOptions("-XX:+CrashOnOutOfMemoryError", "-XX:ErrorFile="+report, "-XX:OnOutOfMemoryError=echo $((6*7))"))
	got(vm.NewObject(background, "java.lang.StringBuilder", int32(math.MaxInt32/2))).exits(t, 3)
	if !strings.HasSuffix(stdout.String(), "\n42\nAborting due to java.lang.OutOfMemoryError: Java heap space\n") {
		t.Errorf("the VM prints %q", &stdout)
	}
	if text, err := os.ReadFile(report); !bytes.Contains(text, []byte("StringBuilder.<init>")) {
		t.Errorf("the report is %.2000s: %v", text, err)
	}
}
