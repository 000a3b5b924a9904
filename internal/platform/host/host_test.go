package host

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestCgroupLimits(t *testing.T) {
	type files = map[string]string
	for _, c := range []struct {
		name  string
		files files
		want  [3]int64 // memory, processors, tasks
	}{
		{"no control groups", nil, [3]int64{unlimited, unlimited, unlimited}},
		{"version 2, unlimited", files{
			"self": "0::/", "memory.max": "max", "cpu.max": "max 100000", "pids.max": "max",
		}, [3]int64{unlimited, unlimited, unlimited}},
		{"version 2, limited by an ancestor", files{
			"self":           "0::/pod/app",
			"pod/memory.max": "1000", "pod/app/memory.max": "2000",
			"pod/cpu.max": "max 100000", "pod/app/cpu.max": "150000 100000",
			"pids.max": "64",
		}, [3]int64{1000, 2, 64}},
		{"version 2, outside the namespace", files{
			"self": "0::/../..", "memory.max": "1000",
		}, [3]int64{1000, unlimited, unlimited}},
		{"version 1, own group mounted as the root", files{
			"self":                         "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n3:cpuset:/\n2:pids:/docker/a\n0::/",
			"memory/memory.limit_in_bytes": "4096",
			"cpu/cpu.cfs_quota_us":         "50000", "cpu/cpu.cfs_period_us": "100000",
			"pids/pids.max": "10",
		}, [3]int64{4096, 1, 10}},
		{"version 1, no quota", files{
			"self": "4:cpu:/", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000",
		}, [3]int64{unlimited, unlimited, unlimited}},
	} {
		t.Run(c.name, func(t *testing.T) {
			mount := t.TempDir()
			for name, text := range c.files {
				file := filepath.Join(mount, name)
				if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, []byte(text+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			g := findCgroup(filepath.Join(mount, "self"), mount)
			if got := [3]int64{g.memoryLimit(), g.processorLimit(), g.taskLimit()}; got != c.want {
				t.Errorf("limits %v, want %v", got, c.want)
			}
		})
	}
}

func TestThisMachine(t *testing.T) {
	if m := Memory(); m < 16<<20 || m > PhysicalMemory() {
		t.Errorf("Memory = %d of %d", m, PhysicalMemory())
	}
	if n := Processors(); n < 1 || n > runtime.NumCPU() {
		t.Errorf("Processors = %d of %d", n, runtime.NumCPU())
	}
	if n := ThreadLimit(); n < 2 {
		t.Errorf("ThreadLimit = %d", n)
	}
	if Memory() < PhysicalMemory() && !Containerized() {
		t.Error("memory is limited, but Containerized is false")
	}
}

func TestAvailableMemory(t *testing.T) {
	if available, ok := AvailableMemory(); !ok || available <= 0 {
		t.Errorf("got %d, %t", available, ok)
	}
}
