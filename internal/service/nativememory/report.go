package nativememory

import (
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytesize"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// A Request says which report is wanted.
type Request struct {
	Scale  bytesize.Scale
	Diff   bool // against the baseline
	Detail bool // with the areas
}

// TakeBaseline remembers the present usage, for a later Diff.
func (k *Tracker) TakeBaseline() {
	baseline := k.survey()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.baseline = baseline
}

// FinalReport is what -XX:+PrintNMTStatistics prints.
func (k *Tracker) FinalReport() string {
	return k.Report(Request{Scale: bytesize.B, Detail: k.Detailed()})
}

// Report returns the usage in HotSpot's layout, which monitors parse.
func (k *Tracker) Report(r Request) string {
	now := k.survey()
	before := now
	if r.Diff {
		k.mu.Lock()
		before = k.baseline
		k.mu.Unlock()
	}
	if before == nil {
		return "No baseline for comparison\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\nNative Memory Tracking:\n\n%s\n\n", total(now).line("Total: ").text(total(before).line(""), r.Scale))
	for i, c := range now {
		fmt.Fprintf(&out, "-%26s (%s)\n", c.name, c.line("").text(before[i].line(""), r.Scale))
		for j, l := range c.lines {
			fmt.Fprintf(&out, "%28s(%s)\n", "", l.text(before[i].lines[j], r.Scale))
		}
		out.WriteString("\n")
	}
	show := func(bytes int64) string { return size(bytes).text(size(bytes), r.Scale) }
	fmt.Fprintf(&out, "The process has %s resident. Mapped files and the memory of C libraries are not counted above.\n", show(proc.ResidentMemory()))
	if r.Detail {
		out.WriteString("\nVirtual memory map: (call sites are not recorded)\n\n")
		for _, a := range k.Areas() {
			fmt.Fprintf(&out, "[0x%016x - 0x%016x] reserved %s, resident %s for %s\n", a.Start, a.End(), show(int64(a.Size)), show(a.Resident()), a.Label())
		}
	}
	return out.String()
}

func total(categories []category) (sum usage) {
	for _, c := range categories {
		sum = sum.plus(c.usage)
	}
	return sum
}

func (l line) text(before line, scale bytesize.Scale) string {
	var texts []any
	for i, f := range l.figures {
		texts = append(texts, f.text(before.figures[i], scale))
	}
	return fmt.Sprintf(l.format, texts...)
}

// text is the figure, and then its change if that shows at the scale.
func (f figure) text(before figure, scale bytesize.Scale) string {
	if f.isCount {
		scale = bytesize.B
	}
	text := fmt.Sprintf("%d%s", scale.Round(f.value), scale)
	if change := scale.Round(f.value - before.value); change != 0 {
		text += fmt.Sprintf(" %+d%s", change, scale)
	}
	return text
}
