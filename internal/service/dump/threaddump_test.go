package dump

import (
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/service/management"
)

func TestThreadThatAwaitsAnInitializerIsInWait(t *testing.T) {
	var d threadDump
	d.thread(&management.Thread{Initializing: "Slow"})
	if got := d.String(); !strings.Contains(got, "in Object.wait()") || !strings.Contains(got, "State: RUNNABLE") {
		t.Errorf("got %s", got)
	}
}
