package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Each of these returns a function that reads an option's value into a variable.

func text(to *string) func(string) error {
	return func(word string) error {
		*to = word
		return nil
	}
}

func list(to *[]string) func(string) error {
	return func(words string) error {
		for word := range strings.SplitSeq(words, ",") {
			*to = append(*to, strings.TrimSpace(word))
		}
		return nil
	}
}

func choice[T any](to *T, choices map[string]T) func(string) error {
	return func(word string) error {
		chosen, ok := choices[word]
		if !ok {
			return fmt.Errorf("want one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		*to = chosen
		return nil
	}
}

func duration(to *time.Duration, least time.Duration) func(string) error {
	return func(word string) (err error) {
		if *to, err = time.ParseDuration(word); err != nil || *to < least || *to > longestTime {
			return fmt.Errorf("want a time from %v to %.0fh with its unit, such as 250us, 10ms or 2s", least, longestTime.Hours())
		}
		return nil
	}
}

func number(to *float64, least, most float64) func(string) error {
	return func(word string) (err error) {
		*to, err = strconv.ParseFloat(word, 64)
		if inRange := least <= *to && *to <= most; err != nil || !inRange {
			return fmt.Errorf("want a number from %g to %g", least, most)
		}
		return nil
	}
}
