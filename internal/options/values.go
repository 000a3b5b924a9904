package options

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/troupe-vm/troupe/internal/bytesize"
)

// A setter stores the value of a VM flag.
type setter = func(o *Options, value string) error

// do makes the setter of a flag that has no value.
func do(action func(o *Options)) setter {
	return func(o *Options, _ string) error {
		action(o)
		return nil
	}
}

// switchOf makes the setter of a toggle. A bare spelling of the same flag turns it on.
func switchOf(field func(o *Options) *bool) setter {
	return func(o *Options, sign string) error {
		*field(o) = sign != "-"
		return nil
	}
}

// switchOffOf is switchOf for a field that says that the toggle is off.
func switchOffOf(field func(o *Options) *bool) setter {
	return func(o *Options, sign string) error {
		*field(o) = sign == "-"
		return nil
	}
}

func sizeOf(field func(o *Options) *int64) setter {
	return func(o *Options, value string) (err error) {
		*field(o), err = ParseSize(value)
		return err
	}
}

func percentOf(field func(o *Options) *float64) setter {
	return func(o *Options, value string) error {
		percent, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(percent) || percent < 0 || percent > 100 {
			return errors.New("want a percentage from 0 to 100")
		}
		*field(o) = percent
		return nil
	}
}

// choice makes the setter of a flag whose value is one of a few words.
func choice(store func(o *Options, word string), words ...string) setter {
	return func(o *Options, value string) error {
		if !slices.Contains(words, value) {
			return unknownWord(value, words)
		}
		store(o, value)
		return nil
	}
}

// ParseSize reads the value of a flag that is a size.
func ParseSize(text string) (int64, error) { return bytesize.Parse(text) }

// parseInt reads a Java int that is least or more.
func parseInt(text string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err == nil && int(n) < least {
		return 0, fmt.Errorf("the value is outside the allowed range: want a whole number from %d to %d", least, math.MaxInt32)
	} else if err != nil {
		return 0, fmt.Errorf("want a whole number from %d to %d", least, math.MaxInt32)
	}
	return int(n), nil
}

// splitOutside splits text at each separator that is not between open and shut.
func splitOutside(text string, separator, open, shut byte) []string {
	var parts []string
	start, inside := 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case inside:
			inside = c != shut
		case c == open:
			inside = true
		case c == separator:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}
