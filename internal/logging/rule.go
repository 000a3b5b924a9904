package logging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytesize"
)

// The outputs that always exist.
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

const filePrefix = "file="

// Settings are what the command line says of logs. The zero value writes only warnings, to standard output.
type Settings struct {
	Rules []Rule // in order
	Async Async
}

// Disable forgets the earlier rules, and turns warnings off too.
func (s *Settings) Disable() {
	s.Rules = []Rule{{selections: []selection{{level: Off}}, output: Stdout}}
}

// Shows reports whether any output takes a topic's lines at level info.
func (s Settings) Shows(topic Topic) bool {
	byOutput := map[string]*levels{}
	for _, rule := range s.Rules {
		byOutput[rule.output] = cmp.Or(byOutput[rule.output], new(levels))
		rule.choose(byOutput[rule.output])
	}
	for _, chosen := range byOutput {
		if chosen[topic] >= Info {
			return true
		}
	}
	return false
}

// A Rule configures one output: it is one -Xlog, or one use of VM.log.
type Rule struct {
	selections []selection
	output     string      // Stdout, Stderr, filePrefix and a path, or # and an index
	decorators *decorators // nil leaves the output's own
	options    outputOptions
}

// levels is how much an output takes of each topic.
type levels [topicCount]Level

// A selection is one "tag+tag*=level".
type selection struct {
	text     string
	tags     []string // none for "all"
	wildcard bool
	level    Level
}

// outputOptions count only in the rule that first names a file.
type outputOptions struct {
	given          bool
	foldMultilines bool
	fileCount      int
	fileSize       int64
}

// HotSpot's defaults and limit.
const (
	defaultFileCount = 5
	defaultFileSize  = 20 << 20
	maxFileCount     = 1000
)

// UnknownWordError refuses a tag, level, decorator or option.
type UnknownWordError struct {
	Kind, Word string
	Known      []string
}

func (e *UnknownWordError) Error() string { return fmt.Sprintf("Invalid %s '%s'", e.Kind, e.Word) }

// Print returns the rule that sets topics' level on standard output, as -verbose does.
func Print(level Level, chosen ...Topic) Rule {
	rule := Rule{output: Stdout}
	for _, topic := range chosen {
		rule.selections = append(rule.selections, selection{tags: strings.Split(topics[topic].tags, ","), level: level})
	}
	return rule
}

// ParseRule reads the four fields of -Xlog. An empty one has its default.
func ParseRule(what, output, decoration, options string) (rule Rule, err error) {
	for text := range strings.SplitSeq(cmp.Or(what, "all"), ",") {
		s, err := parseSelection(text)
		if err != nil {
			return rule, err
		}
		rule.selections = append(rule.selections, s)
	}
	if rule.output, err = parseOutput(output); err != nil {
		return rule, err
	}
	chosen, err := parseDecorators(decoration)
	if err != nil {
		return rule, err
	}
	rule.decorators = &chosen
	rule.options, err = parseOptions(options, rule.output != Stdout && rule.output != Stderr)
	return rule, err
}

func parseSelection(text string) (selection, error) {
	tags, level, hasLevel := strings.Cut(strings.ToLower(text), "=")
	s := selection{text: text, level: Info}
	if hasLevel {
		rank := slices.Index(levelNames[:], level)
		if rank < 0 {
			return s, &UnknownWordError{"level", level, levelChoices()}
		}
		s.level = Level(rank)
	}
	if tags, s.wildcard = strings.CutSuffix(tags, "*"); tags == "all" {
		return s, nil
	}
	known := strings.Fields(allTags)
	for tag := range strings.SplitSeq(tags, "+") {
		if !slices.Contains(known, tag) {
			return s, &UnknownWordError{"tag", tag, known}
		}
		if slices.Contains(s.tags, tag) {
			return s, fmt.Errorf("the tag %s is repeated in %s", tag, text)
		}
		s.tags = append(s.tags, tag)
	}
	return s, nil
}

func parseOutput(text string) (string, error) {
	switch {
	case text == "", text == Stdout, text == "#0":
		return Stdout, nil
	case text == Stderr, text == "#1":
		return Stderr, nil
	case text[0] == '#':
		return text, nil
	}
	path, named := strings.CutPrefix(text, filePrefix)
	if before, _, found := strings.Cut(path, "="); found && !named && path[0] != '"' {
		return "", &UnknownWordError{"output type", before, []string{"file"}}
	}
	if inner, quoted := strings.CutPrefix(path, `"`); quoted {
		if path, quoted = strings.CutSuffix(inner, `"`); !quoted {
			return "", errors.New("the quotes must enclose the whole name of the log file")
		}
	}
	if path == "" {
		return "", errors.New("the log file has no name")
	}
	return filePrefix + path, nil
}

func parseOptions(text string, isFile bool) (o outputOptions, err error) {
	o = outputOptions{given: text != "", fileCount: defaultFileCount, fileSize: defaultFileSize}
	for _, option := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
		switch name, value, _ := strings.Cut(option, "="); {
		case name == "foldmultilines":
			if o.foldMultilines = value == "true"; value != "true" && value != "false" {
				return o, errors.New("foldmultilines must be true or false")
			}
		case name != "filecount" && name != "filesize":
			return o, &UnknownWordError{"option", name, []string{"filecount", "filesize", "foldmultilines"}}
		case !isFile:
			return o, fmt.Errorf("%s is only for a file", name)
		case name == "filecount":
			if o.fileCount, err = strconv.Atoi(value); err != nil || o.fileCount < 0 || o.fileCount > maxFileCount {
				return o, fmt.Errorf("filecount must be from 0 to %d", maxFileCount)
			}
		default:
			if o.fileSize, err = bytesize.Parse(value); err != nil {
				return o, fmt.Errorf("filesize: %w", err)
			}
		}
	}
	return o, nil
}

// matches reports whether a topic has the selection's tags, in any order. With a wildcard it may have more.
func (s selection) matches(topic Topic) bool {
	if len(s.tags) == 0 {
		return topic != Bytecodes || s.level < Info // a line for every instruction would drown the rest
	}
	has := strings.Split(topics[topic].tags, ",")
	for _, tag := range s.tags {
		if !slices.Contains(has, tag) {
			return false
		}
	}
	return s.wildcard || len(s.tags) == len(has)
}

func (r Rule) choose(chosen *levels) {
	for _, s := range r.selections {
		for topic := range topicCount {
			if s.matches(topic) {
				chosen[topic] = s.level
			}
		}
	}
}

// Unmatched returns the selections that ask for lines, and that no topic matches.
func (r Rule) Unmatched() (texts []string) {
	for _, s := range r.selections {
		var chosen levels
		Rule{selections: []selection{s}}.choose(&chosen)
		if s.level >= Info && chosen == (levels{}) {
			texts = append(texts, s.text)
		}
	}
	return texts
}
