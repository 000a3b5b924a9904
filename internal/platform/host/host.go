// Package host describes the machine, and reports how much of it this process may use.
//
// A control group's limits count, in version 1 or 2, so that defaults fit a
// container. They are read once, when first asked for, except that of processors.
package host

import (
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

var (
	group       = sync.OnceValue(func() cgroup { return findCgroup("/proc/self/cgroup", cgroupMount) })
	memoryLimit = sync.OnceValue(func() int64 { return group().memoryLimit() })
	taskLimit   = sync.OnceValue(func() int64 { return group().taskLimit() })
)

// PhysicalMemory returns the bytes of memory in the machine, whatever the limits.
func PhysicalMemory() int64 {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return 1 << 30 // only a sandbox refuses this call; assume little
	}
	return int64(info.Totalram) * int64(info.Unit)
}

// Memory returns the bytes of memory that this process may use.
func Memory() int64 {
	return min(PhysicalMemory(), memoryLimit())
}

// Processors returns how many processors this process can keep busy: those in
// its affinity mask, or its CPU quota rounded up if that is fewer.
func Processors() int {
	return int(min(int64(AllowedProcessors()), processorLimit()))
}

// AllowedProcessors returns how many processors are in the calling thread's affinity mask.
func AllowedProcessors() int {
	var mask unix.CPUSet
	if unix.SchedGetaffinity(0, &mask) != nil { // the machine has more than the set holds
		return runtime.NumCPU()
	}
	return mask.Count()
}

// quota is the last reading of the CPU quota, which takes several files.
var quota struct {
	sync.Mutex
	processors int64
	read       time.Time
}

func processorLimit() int64 {
	const maxAge = 20 * time.Millisecond // HotSpot's
	quota.Lock()
	defer quota.Unlock()
	if quota.read.IsZero() || time.Since(quota.read) > maxAge {
		quota.processors, quota.read = group().processorLimit(), time.Now()
	}
	return quota.processors
}

// Containerized reports whether this process seems to be in a container: its
// memory or processors are limited, or it may not change its own control group.
func Containerized() bool {
	return memoryLimit() < PhysicalMemory() || processorLimit() != unlimited || group().readOnly()
}

// ThreadLimit returns the most threads that RLIMIT_NPROC and pids.max allow,
// or math.MaxInt32 if neither is set. Both limits are shared with other
// processes, so this one may get fewer.
func ThreadLimit() int {
	limit := uint64(min(taskLimit(), math.MaxInt32))
	var nproc unix.Rlimit
	if os.Getuid() != 0 && unix.Getrlimit(unix.RLIMIT_NPROC, &nproc) == nil { // root is exempt
		limit = min(limit, nproc.Cur)
	}
	return int(limit)
}

// AvailableMemory returns the bytes that the machine could give to programs without swapping, if the kernel says.
func AvailableMemory() (bytes int64, ok bool) {
	kilobytes, err := strconv.ParseInt(strings.TrimSuffix(field("/proc/meminfo", "MemAvailable"), " kB"), 10, 64)
	return kilobytes << 10, err == nil
}

// LoadAverages returns how many threads were ready to run, on average, over the last 1, 5 and 15 minutes.
func LoadAverages() (loads [3]float64, err error) {
	var info unix.Sysinfo_t
	err = unix.Sysinfo(&info)
	for i, load := range info.Loads {
		loads[i] = float64(load) / (1 << unix.SI_LOAD_SHIFT)
	}
	return loads, err
}

// KernelRelease returns the kernel's version, or "".
func KernelRelease() string { return readText("/proc/sys/kernel/osrelease") }

// ProcessorModel returns the name of the first processor, or "".
func ProcessorModel() string { return field("/proc/cpuinfo", "model name") }

// ClockSource returns the name of the hardware that the kernel reads the time from, or "".
func ClockSource() string {
	return readText("/sys/devices/system/clocksource/clocksource0/current_clocksource")
}

// field returns the first value of a name in a file whose lines are "name: value", or "".
func field(file, name string) string {
	_, rest, _ := strings.Cut(readText(file), name)
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, "\t :")
}

// BootID changes each time that the machine starts. It is empty if the system does not say.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
