package tests

import (
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// HotSpot crashes here, so it is no reference.
func TestNativeCodeBorrowsSIGSEGV(t *testing.T) {
	t.Parallel()
	args := append(words("-Xjit:count=50,optlevel=hot"), nativeProgram(t, "BorrowedSignal")...)
	troupe(t).run(t, invocation{args: args}).expect(t, 0, "faulted 1\ncaught\n")
}

func TestFaultSignalFromKillWritesACrashReport(t *testing.T) {
	t.Parallel()
	const script = `signal=$1; shift; "$@" | { read line; kill -$signal $(cat pid); cat; }; cat hs_err_pid*.log`
	classes := jdktest.Compile(t, "testdata/process/Signalled.java")
	for _, signal := range words("SEGV", "BUS", "ILL", "FPE") {
		args := words("-c", script, "sh", signal, "sh", "-c", `echo $$ > pid; exec "$@"`, "sh",
			string(troupe(t)), "-XX:-CreateCoredumpOnCrash", "-cp", classes, "Signalled")
		// The frames and the command line are left out if the signal happens to interrupt Go's scheduler.
		vm("sh").run(t, invocation{args: args}).expect(t, 0, "SIG"+signal+" at pc=", "Registers:", "Dynamic libraries:")
	}
}
