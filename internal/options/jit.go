package options

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// JIT says what is compiled, and when.
type JIT struct {
	Disabled  bool
	Count     int  // calls before a method is compiled; -1 leaves it to the compiler
	Verbose   bool // list each method that is compiled, and each uncommon trap
	Inlining  bool // list what the optimizer inlines, and why not
	Check     bool // verify the optimizer's graph after each pass
	Deopt     int  // force a deoptimization at about one instruction in this many; 0 for none
	HotFields bool // tell the collector which references optimized code follows
	PerfMap   bool // name compiled code for Linux perf
	Level     Level
	Workers   int // the most threads that optimize at once; 0 leaves it to CompilerWorkers
	// Each of these turns AVX-512 off.
	LowUseAVX, LowMaxVectorSize bool

	CodeCacheSize int64 // in bytes

	Limit   Patterns // if there are any, compile only these
	Exclude Patterns // never compile these
	Dump    Patterns // print the machine code of these

	Commands CompileCommands

	// First and Last bound the ordinals of the compilations that go ahead, so
	// that a miscompiled method can be found by bisection. Last is -1 for no end.
	First, Last int
}

// CompilerWorkers returns the most threads that optimize at once. By default there is one more each time that the processors double.
func (o *Options) CompilerWorkers() int {
	return cmp.Or(o.JIT.Workers, max(bits.Len(uint(o.Processors))-1, 1))
}

const avx2Bytes, avx512Bytes = 32, 64

// VectorBytes is the width of the vectors that compiled code uses on this processor, or 0.
// AVX-512 is used only with the extensions that came when it ceased to slow the processor down.
func (j *JIT) VectorBytes() int {
	switch x := &cpu.X86; {
	case !x.HasAVX2:
		return 0
	case !j.LowUseAVX && !j.LowMaxVectorSize && x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VBMI && x.HasAVX512VBMI2 &&
		x.HasAVX512IFMA && x.HasAVX512BITALG && x.HasAVX512VPOPCNTDQ && x.HasAVX512VAES && x.HasAVX512VPCLMULQDQ:
		return avx512Bytes
	}
	return avx2Bytes
}

// withoutAVX512Below is for a flag whose values under least turn AVX-512 off.
func withoutAVX512Below(least int, low func(*JIT) *bool) func(*Options, string) error {
	return func(o *Options, value string) error {
		n, err := parseInt(value, 0)
		*low(&o.JIT) = n < least
		return err
	}
}

// Level says which compilers run.
type Level uint8

// The levels.
const (
	Warm Level = iota // the optimizer takes hot methods, in the background
	Cold              // only the baseline compiler
	Hot               // the optimizer takes every method early, and its caller waits
)

// Patterns select methods. Each is written like "java/lang/String.length()I",
// where * stands for any text. A pattern with no descriptor selects every overload.
type Patterns []string

// Match reports whether a pattern selects method, so no patterns match nothing.
func (p Patterns) Match(method string) bool {
	withoutDescriptor, _, _ := strings.Cut(method, "(")
	for _, pattern := range p {
		if glob(pattern, method) || glob(pattern, withoutDescriptor) {
			return true
		}
	}
	return false
}

func glob(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return text == head
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var piece string
		if piece, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}

// add takes "{pattern|pattern}". Commas separate as well.
func (p *Patterns) add(value string) error {
	if len(value) < 3 || value[0] != '{' || value[len(value)-1] != '}' {
		return errors.New("want methods in braces, such as {java/lang/String.*}")
	}
	*p = append(*p, strings.FieldsFunc(value[1:len(value)-1], func(r rune) bool { return r == '|' || r == ',' })...)
	return nil
}

// The limits of the code cache are HotSpot's. A branch must reach across it.
const leastCodeCache, mostCodeCache = 400 << 10, 2 << 30

func (o *Options) setCodeCacheSize(value string) (err error) {
	o.JIT.CodeCacheSize, err = ParseSize(value)
	if err == nil && (o.JIT.CodeCacheSize < leastCodeCache || o.JIT.CodeCacheSize > mostCodeCache) {
		return errors.New("want a size from 400k to 2g")
	}
	return err
}

// setCodeCacheTotal takes the nearest size that is possible, since OpenJ9 refuses none.
func (o *Options) setCodeCacheTotal(value string) error {
	size, err := ParseSize(value)
	o.JIT.CodeCacheSize = min(max(size, leastCodeCache), mostCodeCache)
	return err
}

// configureJIT handles -Xjit. With settings it leaves an earlier -Xint in force,
// so that a script's tuning does not undo a user's switch.
func (o *Options) configureJIT(settings string) error {
	if settings == "" {
		o.JIT.Disabled = false
		return nil
	}
	for _, setting := range splitOutside(settings, ',', '{', '}') {
		if err := o.JIT.set(setting); err != nil {
			return err
		}
	}
	return nil
}

func (j *JIT) set(setting string) (err error) {
	name, value, _ := strings.Cut(setting, "=")
	switch name {
	case "count":
		j.Count, err = parseInt(value, 0)
	case "first":
		j.First, err = parseInt(value, 0)
	case "last":
		j.Last, err = parseInt(value, -1)
	case "verbose":
		j.Verbose = true
		j.Inlining = value == "inlining"
	case "check":
		j.Check = true
	case "deopt":
		j.Deopt, err = parseInt(value, 0)
	case "optlevel":
		levels := []string{"warm", "cold", "hot"}
		level := slices.Index(levels, value)
		j.Level = Level(level)
		if level < 0 {
			err = unknownWord(value, levels)
		}
	case "limit":
		err = j.Limit.add(value)
	case "exclude":
		err = j.Exclude.add(value)
	case "dump":
		err = j.Dump.add(value)
	default:
		return unknownWord(name, []string{"count", "optlevel", "verbose", "check", "deopt", "limit", "exclude", "dump", "first", "last"})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
