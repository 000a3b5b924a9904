package profiler

import (
	"encoding/binary"
	"math"
	"path"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/service/javastack"
	"github.com/troupe-vm/troupe/thread"
)

// deepest is how many of a stack's real frames are kept.
const deepest = 512

type valueType struct{ name, unit string }

// profile sums samples by their stacks. It holds only text and numbers, so it keeps no class
// from being unloaded, and outlives the VM.
type profile struct {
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

func functionOf(f *javastack.Frame) function {
	m := f.Body.Method()
	return function{m.Class().Name(), m.Name(), m.Descriptor(), f.Body.SourceFile()}
}

// qualified returns f's name with its class, and its file with its package.
func (f function) qualified() (name, file string) {
	name, file = f.name, f.file
	if f.class != "" {
		name = model.Dotted(f.class) + "." + f.name
	}
	if f.class != "" && file != "" {
		file = path.Join(path.Dir(f.class), file)
	}
	return name, file
}

// clone is for keeping f, since the names of the JDK's classes are views of its image.
func (f function) clone() function {
	return function{strings.Clone(f.class), strings.Clone(f.name), strings.Clone(f.descriptor), strings.Clone(f.file)}
}

func validText(s string) string { return strings.ToValidUTF8(mutf8.ToGo(s), "?") }

func newProfile(kinds [2]valueType, interval int64, showHidden bool) *profile {
	p := &profile{
		kinds: kinds, interval: interval, showHidden: showHidden, started: time.Now(),
		texts: map[string]uint64{}, functions: map[function]uint64{}, locations: map[string]uint64{}, samples: map[string]*[2]float64{},
	}
	p.text("")
	return p
}

func (p *profile) text(s string) uint64 {
	n, known := p.texts[s]
	if !known {
		n = uint64(len(p.texts))
		p.texts[strings.Clone(s)], p.tables = n, p.tables.bytes(profileText, []byte(validText(s)))
	}
	return n
}

func (p *profile) function(f function) uint64 {
	if p.functions[f] == 0 {
		id := uint64(len(p.functions) + 1)
		name, file := f.qualified()
		entry := message{}.number(functionID, id).number(functionName, p.text(name)).
			number(functionSystemName, p.text(name+f.descriptor)).number(functionFile, p.text(file))
		p.functions[f.clone()] = id
		p.tables = p.tables.bytes(profileFunction, entry)
	}
	return p.functions[f]
}

// push adds a frame to the sample, newest first. One that is inlined shares its location with the next.
func (p *profile) push(f function, line int32, inlined bool) {
	var buffer [2 * (1 + binary.MaxVarintLen64)]byte
	p.lines = p.lines.bytes(locationLine, message(buffer[:0]).number(lineFunction, p.function(f)).number(lineNumber, uint64(max(line, 0))))
	if !inlined {
		p.endLocation()
	}
}

func (p *profile) endLocation() {
	if len(p.lines) == 0 {
		return
	}
	id := p.locations[string(p.lines)]
	if id == 0 {
		id = uint64(len(p.locations) + 1)
		p.locations[string(p.lines)] = id
		p.tables = p.tables.bytes(profileLocation, append(message{}.number(locationID, id).number(locationMapping, soleMapping), p.lines...))
	}
	p.stack, p.lines, p.depth = protowire.AppendVarint(p.stack, id), p.lines[:0], p.depth+1
}

func (p *profile) pushJava(f *javastack.Frame) bool {
	if p.showHidden || !f.Body.Method().Has(model.Hidden) {
		p.push(functionOf(f), f.Line(), f.Inlined)
	} else if !f.Inlined {
		p.endLocation()
	}
	if p.depth >= deepest {
		pushMark(p, truncatedMark)
	}
	return p.depth < deepest
}

// count ends the sample.
func (p *profile) count(label, value string, first, second float64) {
	var buffer [2 * (1 + binary.MaxVarintLen64)]byte
	p.key = p.key[:0].bytes(sampleLocations, p.stack).bytes(sampleLabel, message(buffer[:0]).number(labelKey, p.text(label)).number(labelText, p.text(value)))
	sums := p.samples[string(p.key)]
	if sums == nil {
		sums = new([2]float64)
		p.samples[string(p.key)] = sums
	}
	sums[0], sums[1] = sums[0]+first, sums[1]+second
	p.stack, p.depth = p.stack[:0], 0
}

// addAllocation counts a sampled object, weighted to stand for those that were not sampled.
func (p *profile) addAllocation(allocator *thread.Thread, class layout.Offset, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for f := range allocator.Frames() {
		if !p.pushJava(&javastack.Frame{Body: f.Body, Index: f.Index, Inlined: f.Safepoint != nil && f.Scope().Outer != nil}) {
			break
		}
	}
	if p.depth == 0 {
		pushMark(p, runtimeMark)
	}
	c := allocator.Space.ClassAt(class)
	name := c.String()
	if c.IsArray() {
		name = model.ExternalType(c.Name())
	}
	objects := 1 / -math.Expm1(-float64(size)/float64(p.interval))
	p.count("class", name, objects, objects*float64(size))
}
