// Package hotspot lists the -XX flags of HotSpot 25, and checks their values as HotSpot does.
// It says nothing of what Troupe does about them: package options decides that.
package hotspot

import (
	_ "embed"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

//go:generate go test -run TestTable -update

// table has a line of headings, and then a line for each flag, in order of name. It is searched
// as text, so that a VM that is given no such flag never touches it.
//
//go:embed flags.tsv
var table string

// A Type is HotSpot's name for the type of a flag's value. Those without a constant are whole numbers.
type Type string

// The types that are not whole numbers.
const (
	Bool     Type = "bool"
	Double   Type = "double"
	Text     Type = "ccstr"
	TextList Type = "ccstrlist" // each use adds a line
)

// IsText reports whether any text is a value of the type.
func (t Type) IsText() bool { return t == Text || t == TextList }

// A Flag is one of HotSpot's flags.
type Flag struct {
	Name string
	Type Type
	// Kind is as -XX:+PrintFlagsFinal shows it, such as "C2 diagnostic".
	Kind string
	// Default is the value before HotSpot has looked at the machine.
	Default string

	least, most string // empty if it has no range
}

// Lookup returns the flag of that name.
func Lookup(name string) (f Flag, exists bool) {
	start := strings.Index(table, "\n"+name+"\t")
	if start < 0 || strings.ContainsAny(name, "\t\n") {
		return f, false
	}
	line, _, _ := strings.Cut(table[start+1:], "\n")
	return parseLine(line), true
}

// All returns every flag, in order of name.
func All() iter.Seq[Flag] {
	return func(yield func(Flag) bool) {
		_, rows, _ := strings.Cut(table, "\n")
		for line := range strings.Lines(rows) {
			if !yield(parseLine(strings.TrimSuffix(line, "\n"))) {
				return
			}
		}
	}
}

func parseLine(line string) Flag {
	var fields [6]string
	for i := range fields {
		fields[i], line, _ = strings.Cut(line, "\t")
	}
	return Flag{fields[0], Type(fields[1]), fields[2], fields[3], fields[4], fields[5]}
}

// UnlockedBy returns the flag without which HotSpot hides this one, or "".
func (f Flag) UnlockedBy() string {
	switch {
	case strings.Contains(f.Kind, "diagnostic"):
		return "UnlockDiagnosticVMOptions"
	case strings.Contains(f.Kind, "experimental"):
		return "UnlockExperimentalVMOptions"
	}
	return ""
}

// Manageable reports whether HotSpot lets a tool change the flag.
func (f Flag) Manageable() bool { return f.Kind == "manageable" }

// Parse reads the text after a flag's equals sign. It returns a number in decimal, so that equal values are equal strings.
func (t Type) Parse(text string) (string, error) {
	switch t {
	case Bool, Text, TextList:
		return text, nil
	case Double:
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return "", errors.New("want a number")
		}
		return strconv.FormatFloat(x, 'f', -1, 64), nil
	}
	return t.parseInteger(text)
}

// parseInteger reads a decimal or 0x number with an optional k, m, g or t.
func (t Type) parseInteger(text string) (string, error) {
	digits, negative := strings.CutPrefix(strings.ToLower(text), "-")
	shift, base := 0, 10
	if last := len(digits) - 1; last > 0 {
		if unit := strings.IndexByte("kmgt", digits[last]); unit >= 0 {
			digits, shift = digits[:last], 10*(unit+1)
		}
	}
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 64-shift)
	n <<= shift
	most, signed := uint64(math.MaxUint64), t == "int" || t == "intx"
	if t == "int" || t == "uint" {
		most = math.MaxUint32
	}
	if signed {
		most >>= 1
	}
	switch {
	case err == nil && negative && signed && n > 0 && n-1 <= most:
		return "-" + strconv.FormatUint(n, 10), nil
	case err == nil && (!negative || signed) && n <= most:
		return strconv.FormatUint(n, 10), nil
	case errors.Is(err, strconv.ErrRange) || err == nil && (!negative || signed):
		return "", errors.New("the number is too large")
	case t == "size_t":
		return "", errors.New("want a size such as 4096, 512k, 64m or 2g")
	case signed:
		return "", errors.New("want a whole number")
	}
	return "", errors.New("want a whole number that is not negative")
}

// CheckRange takes a value that Parse has returned.
func (f Flag) CheckRange(value string) error {
	if f.least == "" {
		return nil
	}
	x, _ := strconv.ParseFloat(value, 64)
	least, _ := strconv.ParseFloat(f.least, 64)
	most, _ := strconv.ParseFloat(f.most, 64)
	if x < least || x > most {
		return fmt.Errorf("the value is outside the allowed range, from %s to %s", f.least, f.most)
	}
	return nil
}

// Range returns the bounds of f's value, or "" if it has none.
func (f Flag) Range() (least, most string) { return f.least, f.most }
