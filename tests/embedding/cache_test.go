package embedding

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestTheSecondVMStartsFromASnapshot(t *testing.T) {
	cache := troupe.WithOptions("-Xshareclasses:verbose,cacheDir=" + t.TempDir())
	ended, cancel := context.WithCancel(background)
	cancel()
	live := func(closing context.Context, place string) string {
		var log bytes.Buffer
		vm := must(troupe.New(background, cache, troupe.WithStderr(&log), troupe.WithOptions("-Dplace="+place)))
		got(vm.CallStatic(background, "java.lang.System", "getProperty", "place")).is(t, place)
		_ = vm.Close(closing) // it may report that its context has ended
		return log.String()
	}
	live(ended, "first") // a cancelled snapshot must not be recorded as impossible
	live(background, "second")
	if log := live(background, "third"); !strings.Contains(log, "booting from a snapshot") {
		t.Errorf("the log is:\n%s", log)
	}
}
