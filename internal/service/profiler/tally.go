package profiler

import (
	"encoding/binary"
	"path"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/service/javastack"
)

// deepest is how many of a stack's real frames are kept.
const deepest = 512

type valueType struct{ name, unit string }

// tally sums samples by their stacks. It holds only text and numbers, so it keeps no class
// from being unloaded, and outlives the VM.
type tally struct {
	kinds      [2]valueType
	interval   int64
	showHidden bool
	started    time.Time

	mu        sync.Mutex
	texts     map[string]uint64
	functions map[function]uint64
	locations map[string]uint64      // by their encoded lines
	samples   map[string]*[2]float64 // by their encoded label and locations
	tables    message                // the texts, functions and locations so far

	// The sample that is being made.
	stack, lines, key message
	depth             int
}

// function is a Java method, or has only a name.
type function struct{ class, name, descriptor, file string }

func newTally(kinds [2]valueType, interval int64, showHidden bool) *tally {
	t := &tally{
		kinds: kinds, interval: interval, showHidden: showHidden, started: time.Now(),
		texts: map[string]uint64{}, functions: map[function]uint64{}, locations: map[string]uint64{}, samples: map[string]*[2]float64{},
	}
	t.text("")
	return t
}

func (t *tally) text(s string) uint64 {
	n, known := t.texts[s]
	if !known {
		n = uint64(len(t.texts))
		t.texts[strings.Clone(s)], t.tables = n, t.tables.bytes(profileText, []byte(strings.ToValidUTF8(mutf8.ToGo(s), "?")))
	}
	return n
}

func (t *tally) function(f function) uint64 {
	if t.functions[f] == 0 {
		id, name, file := uint64(len(t.functions)+1), f.name, f.file
		if f.class != "" {
			name = model.Dotted(f.class) + "." + f.name
		}
		if f.class != "" && file != "" {
			file = path.Join(path.Dir(f.class), file)
		}
		entry := message{}.number(functionID, id).number(functionName, t.text(name)).
			number(functionSystemName, t.text(name+f.descriptor)).number(functionFile, t.text(file))
		// The names of the JDK's classes are views of its image.
		t.functions[function{strings.Clone(f.class), strings.Clone(f.name), strings.Clone(f.descriptor), strings.Clone(f.file)}] = id
		t.tables = t.tables.bytes(profileFunction, entry)
	}
	return t.functions[f]
}

// push adds a frame to the sample, newest first. One that is inlined shares its location with the next.
func (t *tally) push(f function, line int32, inlined bool) {
	var buffer [2 * (1 + binary.MaxVarintLen64)]byte
	t.lines = t.lines.bytes(locationLine, message(buffer[:0]).number(lineFunction, t.function(f)).number(lineNumber, uint64(max(line, 0))))
	if !inlined {
		t.endLocation()
	}
}

func (t *tally) endLocation() {
	if len(t.lines) == 0 {
		return
	}
	id := t.locations[string(t.lines)]
	if id == 0 {
		id = uint64(len(t.locations) + 1)
		t.locations[string(t.lines)] = id
		t.tables = t.tables.bytes(profileLocation, append(message{}.number(locationID, id).number(locationMapping, soleMapping), t.lines...))
	}
	t.stack, t.lines, t.depth = protowire.AppendVarint(t.stack, id), t.lines[:0], t.depth+1
}

// pushMark adds a frame that stands for something else.
func (t *tally) pushMark(name string) { t.push(function{name: name}, 0, false) }

// pushJava reports false once the stack is deep enough.
func (t *tally) pushJava(f *javastack.Frame) bool {
	if m := f.Body.Method; t.showHidden || !m.Has(model.Hidden) {
		t.push(function{m.Class.Name, m.Name, m.Descriptor, f.Body.SourceFile()}, f.Line(), f.Inlined)
	} else if !f.Inlined {
		t.endLocation()
	}
	if t.depth >= deepest {
		t.pushMark(truncatedMark)
	}
	return t.depth < deepest
}

const truncatedMark = "[truncated]"

// count ends the sample.
func (t *tally) count(label, value string, first, second float64) {
	var buffer [2 * (1 + binary.MaxVarintLen64)]byte
	t.key = t.key[:0].bytes(sampleLocations, t.stack).bytes(sampleLabel, message(buffer[:0]).number(labelKey, t.text(label)).number(labelText, t.text(value)))
	sums := t.samples[string(t.key)]
	if sums == nil {
		sums = new([2]float64)
		t.samples[string(t.key)] = sums
	}
	sums[0], sums[1] = sums[0]+first, sums[1]+second
	t.stack, t.depth = t.stack[:0], 0
}
