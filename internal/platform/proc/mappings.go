package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A Mapping is one range of the process's addresses. Sizes are in bytes.
type Mapping struct {
	Start, End                       uint64
	Protection, File                 string
	Resident, Swapped, HugePageBytes int64
}

// MappingDetails returns the process's mappings, in order of address.
func MappingDetails() ([]Mapping, error) {
	text, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return nil, err
	}
	var all []Mapping
	for line := range strings.Lines(string(text)) {
		name, rest, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(name, ":") {
			var m Mapping
			if _, err := fmt.Sscanf(line, "%x-%x %s", &m.Start, &m.End, &m.Protection); err != nil {
				return nil, fmt.Errorf("read the mapping %q: %w", line, err)
			}
			const beforeFile = 5 // the range, protection, offset, device and inode
			if fields := strings.SplitN(line, " ", beforeFile+1); len(fields) > beforeFile {
				m.File = strings.TrimSpace(fields[beforeFile])
			}
			all = append(all, m)
			continue
		}
		kilobytes, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(rest, "kB\n")), 10, 64)
		switch m := &all[len(all)-1]; name {
		case "Rss:":
			m.Resident = kilobytes << 10
		case "Swap:":
			m.Swapped = kilobytes << 10
		case "AnonHugePages:":
			m.HugePageBytes = kilobytes << 10
		}
	}
	return all, nil
}

// SwappedMemory returns the bytes of the process that are in swap.
func SwappedMemory() int64 { return int64(status("VmSwap:")) << 10 }
