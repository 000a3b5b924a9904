package report

import (
	"os"
	"runtime"
	"strings"

	"github.com/troupe-vm/troupe/internal/platform/host"
)

// Machine is where a test ran. What cannot be found out is empty.
type Machine struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	Kernel      string `json:"kernel"`
	CPU         string `json:"cpu"`
	Processors  int    `json:"processors"`
	Memory      int64  `json:"memory_bytes"`
	ClockSource string `json:"clock_source"`
	JavaHome    string `json:"java_home"`
	JavaVersion string `json:"java_version"`
}

func thisMachine() Machine {
	read := func(path string) string {
		text, _ := os.ReadFile(path)
		return strings.TrimSpace(string(text))
	}
	_, model, _ := strings.Cut(read("/proc/cpuinfo"), "model name")
	model, _, _ = strings.Cut(model, "\n")
	return Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, Kernel: read("/proc/sys/kernel/osrelease"),
		CPU: strings.Trim(model, "\t :"), Processors: host.Processors(), Memory: host.Memory(),
		ClockSource: read("/sys/devices/system/clocksource/clocksource0/current_clocksource"),
	}
}
