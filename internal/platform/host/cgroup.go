package host

import (
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// cgroupMount is where systemd and the container runtimes mount control groups.
// Assuming it saves reading mountinfo, which runs to megabytes on a busy host.
const cgroupMount = "/sys/fs/cgroup"

const unlimited = math.MaxInt64

// A cgroup is this process's place in the hierarchy of each controller.
type cgroup struct {
	memory, cpu, pids controller
}

// A controller is one hierarchy. The zero controller limits nothing.
type controller struct {
	mount    string
	group    string // absolute within the hierarchy
	version1 bool
}

// findCgroup parses a membership file, whose lines are "id:controllers:group".
// The version 2 line names no controllers, and has all that version 1 does not.
func findCgroup(membership, mount string) cgroup {
	var g cgroup
	controllers := map[string]*controller{"memory": &g.memory, "cpu": &g.cpu, "pids": &g.pids}
	for line := range strings.Lines(readText(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		listed, group := strings.Split(fields[1], ","), path.Join("/", fields[2])
		for name, c := range controllers {
			if slices.Contains(listed, name) {
				*c = controller{mount: path.Join(mount, name), group: group, version1: true}
			} else if fields[1] == "" && !c.version1 {
				*c = controller{mount: mount, group: group}
			}
		}
	}
	return g
}

func (g cgroup) memoryLimit() int64 {
	file := "/memory.max"
	if g.memory.version1 {
		file = "/memory.limit_in_bytes"
	}
	return g.memory.tightest(func(dir string) int64 { return parseLimit(readText(dir + file)) })
}

func (g cgroup) processorLimit() int64 {
	return g.cpu.tightest(func(dir string) int64 {
		var quota, period string
		if g.cpu.version1 {
			quota, period = readText(dir+"/cpu.cfs_quota_us"), readText(dir+"/cpu.cfs_period_us")
		} else {
			quota, period, _ = strings.Cut(readText(dir+"/cpu.max"), " ")
		}
		q, p := parseLimit(quota), parseLimit(period)
		if q == unlimited || p == unlimited {
			return unlimited
		}
		return (q + p - 1) / p
	})
}

func (g cgroup) taskLimit() int64 {
	return g.pids.tightest(func(dir string) int64 { return parseLimit(readText(dir + "/pids.max")) })
}

func (g cgroup) readOnly() bool {
	var fs unix.Statfs_t
	return unix.Statfs(g.memory.mount, &fs) == nil && fs.Flags&unix.ST_RDONLY != 0
}

// tightest returns the least limit set on the group or an ancestor. The walk
// also serves a container that has its own group mounted as the root, where
// the directories that the membership file names do not exist.
func (c controller) tightest(limitIn func(dir string) int64) int64 {
	if c.mount == "" {
		return unlimited
	}
	limit := limitIn(c.mount)
	for group := c.group; group != "/"; group = path.Dir(group) {
		limit = min(limit, limitIn(c.mount+group))
	}
	return limit
}

// parseLimit takes "max", -1 and a missing file's "" all to mean no limit.
func parseLimit(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n <= 0 {
		return unlimited
	}
	return n
}

// readText returns a file's trimmed text, or "" if it cannot be read.
func readText(file string) string {
	data, _ := os.ReadFile(file)
	return strings.TrimSpace(string(data))
}
