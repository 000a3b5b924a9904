package loadtest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/loadtest/driver"
)

const (
	defaultBuffer = 4096
	largestBuffer = 1 << 30
)

// workload makes a workload of t, given the harness's description of its method.
func (t *Target) workload(description string, jni bool) (workload, error) {
	kinds, rest, _ := strings.Cut(description, ":")
	result, rest, _ := strings.Cut(rest, ":")
	form, checkForm, _ := strings.Cut(rest, ":")
	w := workload{name: t.Class + "." + t.Method, java: *t, contents: map[int][]byte{}}
	w.Virtual, w.VirtualCheck = form == "instance", checkForm == "instance"
	if result != "V" {
		w.Results = []driver.Kind(result)
	}
	if slices.ContainsFunc(w.Results, driver.Kind.IsCopied) {
		if !jni {
			return w, misuse("%s needs --via jni, since an upcall stub cannot return a String or a byte[]", w.name)
		}
		w.Results[0] = driver.Pointer // to JNI, any object
	}
	if checkForm != "none" {
		w.Check = driver.ByCallback
	}
	if len(kinds) > driver.MaxParameters {
		return w, misuse("%s has %d parameters, and a target may have %d", w.name, len(kinds), driver.MaxParameters)
	}
	if len(t.Arguments) > 0 && len(t.Arguments) != len(kinds) {
		return w, misuse("--args has %d values, but %s takes %d", len(t.Arguments), w.name, len(kinds))
	}
	for i, kind := range []driver.Kind(kinds) {
		word := "seq"
		if len(t.Arguments) > 0 {
			word = t.Arguments[i]
		} else if kind == driver.Pointer {
			word = "buffer:" + strconv.Itoa(defaultBuffer)
		} else if kind.IsCopied() {
			word = defaultContents
		}
		if kind.IsCopied() {
			contents, err := parseContents(word, kind, jni)
			if err != nil {
				return w, misuse("--args: %q does not suit parameter %d of %s: %v", word, i+1, w.name, err)
			}
			w.contents[i] = contents
			w.Parameters = append(w.Parameters, driver.Parameter{Kind: kind, Source: driver.Buffer, Value: uint64(len(contents))})
			continue
		}
		p, ok := parseArgument(word, kind)
		if !ok {
			return w, misuse("--args: %q does not suit parameter %d of %s, which takes %s", word, i+1, w.name, choicesFor(kind))
		}
		w.Parameters = append(w.Parameters, p)
	}
	return w, nil
}

func parseArgument(word string, kind driver.Kind) (p driver.Parameter, ok bool) {
	p.Kind = kind
	if size, isBuffer := strings.CutPrefix(word, "buffer:"); isBuffer {
		bytes, err := strconv.ParseUint(size, 10, 64)
		p.Source, p.Value = driver.Buffer, bytes
		return p, err == nil && bytes > 0 && bytes <= largestBuffer && (kind == driver.Pointer || kind == driver.Long)
	}
	if kind == driver.Pointer {
		return p, false
	}
	if p.Source, ok = map[string]driver.Source{"seq": driver.Sequence, "thread": driver.Thread, "random": driver.Random}[word]; ok {
		return p, true
	}
	bits, err := parseConstant(word, kind)
	p.Source, p.Value = driver.Constant, bits
	return p, err == nil
}

func parseConstant(word string, kind driver.Kind) (bits uint64, err error) {
	switch kind {
	case driver.Boolean:
		truth, err := strconv.ParseBool(word)
		if truth {
			bits = 1
		}
		return bits, err
	case driver.Char:
		return strconv.ParseUint(word, 0, 16)
	case driver.Float:
		number, err := strconv.ParseFloat(word, 32)
		return uint64(math.Float32bits(float32(number))), err
	case driver.Double:
		number, err := strconv.ParseFloat(word, 64)
		return math.Float64bits(number), err
	}
	number, err := strconv.ParseInt(word, 0, map[driver.Kind]int{driver.Byte: 8, driver.Short: 16, driver.Int: 32, driver.Long: 64}[kind])
	return uint64(number), err
}

func choicesFor(kind driver.Kind) string {
	const buffer = "buffer:BYTES, up to 1 GiB"
	switch kind {
	case driver.Pointer:
		return buffer
	case driver.Long:
		return "seq, thread, random, a number, or " + buffer
	case driver.Boolean:
		return "seq, thread, random, true or false"
	}
	return "seq, thread, random, or a number in its range"
}
