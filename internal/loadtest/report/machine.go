package report

import (
	"runtime"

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
	return Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, Kernel: host.KernelRelease(),
		CPU: host.ProcessorModel(), Processors: host.Processors(), Memory: host.Memory(),
		ClockSource: host.ClockSource(),
	}
}
