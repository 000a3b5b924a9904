package options

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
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

// ParseSize reads a decimal or 0x number with an optional k, m, g or t.
func ParseSize(text string) (int64, error) {
	digits, shift := strings.ToLower(text), 0
	if last := len(digits) - 1; last > 0 {
		if unit := strings.IndexByte("kmgt", digits[last]); unit >= 0 {
			digits, shift = digits[:last], 10*(unit+1)
		}
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 63-shift)
	if errors.Is(err, strconv.ErrRange) {
		return 0, errors.New("the size is too large")
	} else if err != nil {
		return 0, errors.New("want a size such as 4096, 512k, 64m or 2g")
	}
	return int64(n) << shift, nil
}

// parseInt reads a Java int that is least or more.
func parseInt(text string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < least {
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
