package options

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A flag is one row of the table.
type flag struct {
	// syntax lists the flag's spellings, separated by ", ". The help prints it
	// and the parser obeys it:
	//
	//	-Xint           exactly that
	//	-Xmx<size>      the rest of the word is the value
	//	-ea[:<name>]    the same after the colon, if there is one
	//	--source <n>    the next word is the value; two dashes also allow --source=<n>
	//	-XX:±Name       -XX:+Name has the value "+", and -XX:-Name has "-"
	syntax string
	// help says what the flag does, or why it does not.
	help      string
	treatment treatment

	// An honoured flag has one of these.
	set    func(o *Options, value string) error
	launch func(c *commandLine, value string) error
}

// A treatment is what Troupe does about a flag that it knows.
type treatment uint8

const (
	honoured treatment = iota
	accepted           // tunes something that Troupe does not have, so it is ignored silently
	warned             // asks for a limit, a failure action or an output that will not come
	refused            // the program would not work as meant without it
)

// A section is a group of flags under one heading.
type section struct {
	title     string
	listedBy  Help
	treatment treatment
	flags     []flag
}

// A form is the way that a spelling takes its value.
type form uint8

const (
	bare form = iota
	attached
	optional
	separate
	toggle
)

// A spelling is one way to write a flag.
type spelling struct {
	name string // what comes before the value; for a toggle, what comes after the sign
	form form
	flag *flag
}

const togglePrefix = "-XX:±"

func parseSpelling(syntax string, f *flag) spelling {
	if name, ok := strings.CutPrefix(syntax, togglePrefix); ok {
		return spelling{name, toggle, f}
	}
	end := strings.IndexAny(syntax, " [<")
	switch {
	case end < 0:
		return spelling{syntax, bare, f}
	case syntax[end] == ' ':
		return spelling{syntax[:end], separate, f}
	case syntax[end] == '[':
		return spelling{syntax[:end], optional, f}
	}
	return spelling{syntax[:end], attached, f}
}

// match reports whether word is written this way, and returns the value in it.
func (s spelling) match(word string) (value string, ok bool) {
	if s.form == toggle {
		signed, ok := strings.CutPrefix(word, "-XX:")
		if !ok || signed == "" || signed[1:] != s.name {
			return "", false
		}
		return signed[:1], signed[0] == '+' || signed[0] == '-'
	}
	rest, ok := strings.CutPrefix(word, s.name)
	switch {
	case !ok:
		return "", false
	case rest == "" || s.form == attached:
		return rest, true
	case s.form == optional:
		return strings.CutPrefix(rest, ":")
	case s.form == separate && strings.HasPrefix(s.name, "--"):
		return strings.CutPrefix(rest, "=")
	}
	return "", false
}

// An argument is one use of a flag.
type argument struct {
	spelling        // its flag is nil if the table has no such flag
	text     string // the whole use as one word
	value    string
	origin   Origin
}

func (a argument) switchesOff() bool { return a.form == toggle && a.value == "-" }

// reported reports whether RuntimeMXBean lists the argument. Like HotSpot, it
// leaves out the class path and what the launcher says about itself.
func (a argument) reported() bool {
	for _, prefix := range []string{"--class-path=", "-D" + classPathKey, "-Dsun.java.command", "-Dsun.java.launcher"} {
		if strings.HasPrefix(a.text, prefix) {
			return false
		}
	}
	return true
}

// A table finds flags by their spellings. Most command lines have only flags that say what to run,
// so it builds the other sections when it meets a word that is not among those.
type table struct {
	spellings []spelling
	complete  bool
}

func newTable() *table {
	t := new(table)
	t.add(programSection())
	return t
}

func (t *table) add(s section) {
	for i := range s.flags {
		f := &s.flags[i]
		f.treatment = s.treatment
		for syntax := range strings.SplitSeq(f.syntax, ", ") {
			t.spellings = append(t.spellings, parseSpelling(syntax, f))
		}
	}
}

// all returns every spelling of every flag.
func (t *table) all() []spelling {
	if !t.complete {
		t.spellings, t.complete = slices.Grow(t.spellings, 512), true
		for _, s := range otherSections() {
			t.add(s)
		}
	}
	return t.spellings
}

// lookup relies on no other section having a longer name for a word that the first one takes. A test checks that.
func (t *table) lookup(word string) argument {
	if arg := longestMatch(t.spellings, word); arg.flag != nil || t.complete {
		return arg
	}
	return longestMatch(t.all(), word)
}

// longestMatch takes the longest name that fits, so that -Xmso1m is not -Xms with the value "o1m".
func longestMatch(spellings []spelling, word string) argument {
	arg := argument{text: word}
	for _, s := range spellings {
		if value, ok := s.match(word); ok && len(s.name) > len(arg.name) {
			arg.spelling, arg.value = s, value
		}
	}
	return arg
}

// parse reads the flag that word starts, taking its value from more if need be.
func (t *table) parse(word string, more *wordReader) (argument, error) {
	arg := t.lookup(word)
	if arg.form != separate {
		return arg, nil
	}
	// The last spelling is the long one, which the VM reports whichever was used.
	spellings := strings.Split(arg.flag.syntax, ", ")
	long, placeholder, _ := strings.Cut(spellings[len(spellings)-1], " ")
	missing := false
	if word == arg.name {
		value, err := more.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return arg, err
		}
		arg.value, missing = value, err != nil || strings.HasPrefix(value, "-")
	}
	if missing || arg.value == "" && long != "--class-path" {
		return arg, fmt.Errorf("%s must be followed by %s", arg.name, placeholder)
	}
	arg.text = long + "=" + arg.value
	return arg, nil
}

// parseAll reads words that are all VM flags.
func (t *table) parseAll(words []string) ([]argument, error) {
	var args []argument
	r := &wordReader{expanded: words}
	for word, err := r.next(); err == nil; word, err = r.next() {
		arg, err := t.parse(word, r)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}
