package jcmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytesize"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/platform/proc"
	"github.com/troupe-vm/troupe/internal/service/nativememory"
)

// This file has the commands that are about the process's memory outside the Java heap.

func (s *session) nativeMemoryCommand(a arguments) error {
	modes := []string{"summary", "detail", "baseline", "summary.diff", "detail.diff"}
	chosen := slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return !a.on(mode) })
	scale, isScale := bytesize.KB, true
	if name, given := a["scale"]; given {
		scale, isScale = bytesize.ParseScale(name)
	}
	request := nativememory.Request{Scale: scale, Diff: a.on("summary.diff") || a.on("detail.diff"), Detail: a.on("detail") || a.on("detail.diff")}
	switch {
	case !s.NativeMemory.Enabled():
		s.printf("Native memory tracking is not enabled\n")
	case !isScale:
		s.printf("Incorrect scale value: %s\n", cmp.Or(a["scale"], "(null)"))
	case len(chosen) > 1:
		s.printf("At most one of the following option can be specified: %s\n", strings.Join(modes, ", "))
	case len(chosen) == 0 && a["summary"] != "": // the default report is turned off
		s.printf("No command to execute.\n")
	case request.Detail && !s.NativeMemory.Detailed():
		s.printf("Detail tracking is not enabled\n")
	case a.on("baseline"):
		s.t.Blocking(s.NativeMemory.TakeBaseline)
		s.printf("Baseline taken\n")
	default:
		s.t.Blocking(func() { s.out.WriteString(s.NativeMemory.Report(request)) })
	}
	return nil
}

func (s *session) trimNativeHeap(arguments) error {
	s.t.Blocking(func() {
		footprint := func() int64 { return (proc.ResidentMemory() + proc.SwappedMemory()) >> 10 }
		before := footprint()
		gate.TrimMalloc()
		debug.FreeOSMemory() // what HotSpot keeps in C's heap is mostly in Go's
		after := footprint()
		s.printf("Trim native heap: RSS+Swap: %dK->%dK (%+dK)\n", before, after, after-before)
	})
	return nil
}

func (s *session) printMallocInfo(arguments) (err error) {
	var text string
	s.t.Blocking(func() { text, err = gate.MallocInfo() })
	s.out.WriteString(text)
	return err
}

func (s *session) printMemoryMap(arguments) (err error) {
	var text string
	s.t.Blocking(func() { text, err = s.memoryMap() })
	s.out.WriteString(text)
	return err
}

const defaultMapFile = "vm_memory_map_%p.txt"

func (s *session) dumpMemoryMap(a arguments) (err error) {
	path, err := filepath.Abs(options.ExpandPID(cmp.Or(a["-F"], defaultMapFile)))
	if err != nil {
		return err
	}
	s.t.Blocking(func() {
		var text string
		if text, err = s.memoryMap(); err == nil {
			err = replaceFile(path, text)
		}
	})
	if err == nil {
		s.printf("Memory map dumped to \"%s\".\n", path)
	}
	return err
}

// replaceFile follows no link, since others may be able to write to the directory.
func replaceFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND|osfile.NoFollow, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return cmp.Or(err, file.Close())
}

const mapLegend = `Memory mappings:
rss, swap, thp: the bytes that are resident, swapped out, and in transparent huge pages
info:           JAVAHEAP, CLASS (metadata), CODE, CARDTBL (card table), GC (other tables), INTERN (global handles), and for
                each thread STACK (Java), HANDLES (local ones) and, with -XX:NativeMemoryTracking, CSTACK (native)

`

func (s *session) memoryMap() (string, error) {
	mappings, err := proc.MappingDetails()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s%-18s %-18s %14s prot %12s %12s %12s %-30s file\n", mapLegend, "from", "to", "vsize", "rss", "swap", "thp", "info")
	var sum proc.Mapping
	var size uint64
	areas := s.NativeMemory.Areas()
	for _, m := range mappings {
		for len(areas) > 0 && areas[0].End() <= mem.Addr(m.Start) {
			areas = areas[1:]
		}
		var labels []string // the kernel joins neighbours into one mapping
		for i := 0; i < len(areas) && areas[i].Start < mem.Addr(m.End); i++ {
			labels = append(labels, areas[i].Label())
		}
		fmt.Fprintf(&out, "0x%016x-0x%016x %14d %s %12d %12d %12d %-30s %s\n", m.Start, m.End, m.End-m.Start, m.Protection,
			m.Resident, m.Swapped, m.HugePageBytes, cmp.Or(strings.Join(slices.Compact(labels), ","), "-"), cmp.Or(m.File, "-"))
		size += m.End - m.Start
		sum.Resident, sum.Swapped, sum.HugePageBytes = sum.Resident+m.Resident, sum.Swapped+m.Swapped, sum.HugePageBytes+m.HugePageBytes
	}
	fmt.Fprintf(&out, "\nNumber of mappings: %d\n%18s: %d\n%18s: %d\n%18s: %d\n%18s: %d\n",
		len(mappings), "vsize", size, "rss", sum.Resident, "swapped out", sum.Swapped, "using thp", sum.HugePageBytes)
	return out.String(), nil
}
