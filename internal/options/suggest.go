package options

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/options/hotspot"
)

// UnknownFlagError refuses a flag that is not in the table.
type UnknownFlagError struct {
	Flag    string
	closest string // the flag that was most likely meant, or ""
}

// Error opens with java's words, which start scripts and build tools look for when they probe a VM for a flag.
func (e UnknownFlagError) Error() string {
	refusal := "Unrecognized option: " + e.Flag
	if name, isXX := bareName(e.Flag); isXX {
		refusal = "Unrecognized VM option '" + name + "'"
	}
	switch e.closest {
	case "":
		return refusal + "; --help lists the options"
	case e.Flag: // see ParseInvocation
		return refusal + "; only the java command takes it so. JNI_CreateJavaVM takes " +
			"the VM's own options, each with its value in one string, such as -Djava.class.path=<path>"
	}
	return refusal + "; did you mean " + e.closest + "?"
}

// bareName returns an -XX flag without that prefix and its sign.
func bareName(word string) (name string, isXX bool) {
	name, isXX = strings.CutPrefix(word, "-XX:")
	return strings.TrimLeft(name, "+-"), isXX
}

// badValue refuses a use of a known flag. It words that of one of HotSpot's as java does.
func badValue(word string, cause error) error {
	use, known := hotSpotFlagIn(word)
	name, _ := bareName(word)
	switch {
	case errors.As(cause, new(wordedError)):
		return cause
	case !known:
		return fmt.Errorf("%s: %w", word, cause)
	case use.Type == hotspot.Bool && use.sign == "" && use.rest == "":
		return fmt.Errorf("Missing +/- setting for VM option '%s': %w", name, cause) //nolint:staticcheck // java's words
	case use.Type != hotspot.Bool && use.sign != "":
		return fmt.Errorf("Unexpected +/- setting in VM option '%s': %w", name, cause) //nolint:staticcheck // java's words
	}
	return fmt.Errorf("Improperly specified VM option '%s': %w", name, cause) //nolint:staticcheck // java's words
}

// unknownFlag refuses word, and names the flag that was most likely meant.
func unknownFlag(word string, known []spelling) error {
	typed := comparablePart(word)
	best, bestDistance := "", tolerance(typed)+1
	for _, s := range known {
		shown := s.shown(word)
		if d := editDistance(typed, comparablePart(shown)); d < bestDistance {
			best, bestDistance = shown, d
		}
	}
	return UnknownFlagError{word, best}
}

// shown writes the spelling for a suggestion, with the sign that the user typed.
func (s spelling) shown(typed string) string {
	switch {
	case s.form == toggle && strings.HasPrefix(typed, "-XX:-"):
		return "-XX:-" + s.name
	case s.form == toggle:
		return "-XX:+" + s.name
	case s.form == attached:
		_, rest, _ := strings.Cut(s.flag.syntax, s.name+"<")
		placeholder, _, _ := strings.Cut(rest, ", ")
		return s.name + "<" + placeholder
	}
	return s.name
}

// comparablePart returns a flag's name without its value, its sign or capitals.
func comparablePart(word string) string {
	if name, isXX := bareName(word); isXX {
		word = "-XX:" + name
	} else if end := strings.IndexAny(word, ":0123456789"); end >= 0 {
		word = word[:end]
	}
	if end := strings.IndexAny(word, "=<"); end >= 0 {
		word = word[:end]
	}
	return strings.ToLower(word)
}

// unknownWord refuses a word inside a flag's value, and names the nearest known one.
func unknownWord(word string, known []string) error {
	best, bestDistance := "", tolerance(word)+1
	for _, candidate := range known {
		if d := editDistance(word, candidate); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return fmt.Errorf("%q is not one of %s", word, strings.Join(known, ", "))
	}
	return fmt.Errorf("%q is unknown; did you mean %s?", word, best)
}

// tolerance is the most edits that still count as a typo.
func tolerance(word string) int { return max(1, len(word)/4) }

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b string) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, above, row = above, row, before
	}
	return above[len(b)]
}

// A wordedError has java's own opening words for one flag, so badValue adds none.
type wordedError struct {
	opening string
	cause   error
}

func (e wordedError) Error() string { return e.opening + ": " + e.cause.Error() }
func (e wordedError) Unwrap() error { return e.cause }

// worded gives a setter's errors the opening words that java has for a bad value.
func worded(set setter, opening func(value string) string) setter {
	return func(o *Options, value string) error {
		if err := set(o, value); err != nil {
			return wordedError{opening(value), err}
		}
		return nil
	}
}

// A noticeError is a refusal that HotSpot explains on standard output, where scripts look for the notice.
type noticeError struct {
	error
	notice string
}

func (e noticeError) Unwrap() error { return e.error }

// initFailed opens a notice of HotSpot's.
const initFailed = "Error occurred during initialization of VM\n"
