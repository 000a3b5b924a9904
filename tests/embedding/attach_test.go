package embedding

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe"
)

func TestToolsSeeOnlyAVMThatOptsIn(t *testing.T) {
	pid := strconv.Itoa(os.Getpid())
	socket := "/tmp/.java_pid" + pid
	published := func() int {
		counters, _ := filepath.Glob("/tmp/hsperfdata_*/" + pid)
		sockets, _ := filepath.Glob(socket)
		return len(counters) + len(sockets)
	}
	newVM(t)
	if published() != 0 {
		t.Fatal("a VM shows itself unasked")
	}
	vm := newVM(t, troupe.WithAttach(), troupe.WithOptions("-Dwhich=mine"))
	eventually(t, "the socket and the counters", func() bool { return published() == 2 })
	if _, err := troupe.New(t.Context(), troupe.WithAttach()); err == nil || !strings.Contains(err.Error(), "another VM in this process") {
		t.Errorf("a second VM for tools: %v", err)
	}

	conn := must(net.Dial("unix", socket))
	defer conn.Close()
	must(io.WriteString(conn, "1\x00jcmd\x00VM.system_properties\nThread.print\x00\x00\x00"))
	if reply := string(must(io.ReadAll(conn))); !strings.HasPrefix(reply, "0\n") || !strings.Contains(reply, "which=mine") || !strings.Contains(reply, `"Reference Handler"`) {
		t.Errorf("the reply is %q", reply)
	}
	// This starts the notification thread, which Close must end too.
	got(vm.CallStatic(background, "Thresholds", "cross")).is(t, "java.management.memory.threshold.exceeded")
	if err := vm.Close(background); err != nil || published() != 0 {
		t.Errorf("Close returns %v, and leaves %d files", err, published())
	}
}
