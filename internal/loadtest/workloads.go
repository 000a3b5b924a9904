package loadtest

import (
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/driver"
)

// A workload is a callback, with what the harness needs to find it.
type workload struct {
	name string
	driver.Callback
	java         Target
	contents     map[int][]byte // of each String or byte[], by parameter
	structFields string         // the kinds in a struct, if each MemorySegment is one
	collectEvery time.Duration  // 0 if no collections are forced
}

// AllWorkloads is the name that stands for every built-in workload.
const AllWorkloads = "all"

const (
	workloadsClass = "troupeload.Workloads"
	nestingDepth   = 3
	collectEvery   = 50 * time.Millisecond
)

// builtIns returns the workloads that can be called in the given way.
func builtIns(jni bool) []workload {
	pointer := digesting("pointer", "segment", "PJJ", "P")
	pointer.Parameters[0] = driver.Parameter{Kind: driver.Pointer, Source: driver.Buffer, Value: 8}
	nested := digesting("nested", "nestedForeign", "IJ", "J")
	nested.Parameters[0] = driver.Parameter{Kind: driver.Int, Source: driver.Constant, Value: nestingDepth}
	if jni {
		pointer.java.Method, nested.java.Method = "buffer", "nestedJni"
	} else {
		nested.java.Setup = "linkDowncall"
	}
	allocating := digesting("allocating", "allocate", "JJ", "J")
	allocating.java.Class += "$Allocating"
	collecting := allocating
	collecting.name, collecting.collectEvery = "gc", collectEvery

	all := []workload{
		{
			name: "void",
			java: Target{Class: workloadsClass + "$Counting", Method: "count", Check: "countedAll"},
			Callback: driver.Callback{Parameters: []driver.Parameter{
				{Kind: driver.Int, Source: driver.Thread}, {Kind: driver.Long, Source: driver.Sequence},
			}},
		},
		digesting("boolean", "booleans", "ZZ", "Z"),
		digesting("byte", "bytes", "BB", "B"),
		digesting("char", "chars", "CC", "C"),
		digesting("short", "shorts", "SS", "S"),
		digesting("int", "ints", "II", "I"),
		digesting("long", "digest", "JJ", "J"),
		digesting("float", "floats", "FF", "F"),
		digesting("double", "doubles", "DD", "D"),
		digesting("many", "many", "ZBCSIJIJFDFDFDFDFD", "J"),
		pointer,
	}
	if !jni {
		all = append(all, ofStruct("struct", "smallStruct", "JD"), ofStruct("large-struct", "largeStruct", "JJJJ"))
	}
	return append(all, allocating, nested, collecting)
}

// digesting returns a workload of random arguments, whose digest is the result.
func digesting(name, method, parameters, results string) workload {
	w := workload{name: name, java: Target{Class: workloadsClass, Method: method}}
	w.Results, w.Check = []driver.Kind(results), driver.ByDigest
	for _, kind := range []driver.Kind(parameters) {
		w.Parameters = append(w.Parameters, driver.Parameter{Kind: kind, Source: driver.Random})
	}
	return w
}

func ofStruct(name, method, fields string) workload {
	const mostInRegisters = 2
	w := digesting(name, method, fields, fields)
	w.structFields = fields
	for i := range w.Parameters {
		w.Parameters[i].InMemory = len(fields) > mostInRegisters
	}
	return w
}

// WorkloadNames lists the built-in workloads.
func WorkloadNames() (names []string) {
	for _, w := range builtIns(false) {
		names = append(names, w.name)
	}
	return names
}

func chooseBuiltIns(names []string, jni bool) (chosen []workload, err error) {
	all := builtIns(jni)
	for _, name := range names {
		switch i := slices.IndexFunc(all, func(w workload) bool { return w.name == name }); {
		case i >= 0:
			chosen = append(chosen, all[i])
		case name == AllWorkloads:
			chosen = append(chosen, all...)
		case slices.Contains(WorkloadNames(), name):
			return nil, misuse("the workload %s needs --via ffm, since JNI passes no structs", name)
		default:
			return nil, misuse("no workload is named %q: choose from %s, or %s", name, strings.Join(WorkloadNames(), ", "), AllWorkloads)
		}
	}
	return chosen, nil
}
