package jcmd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// A command is one of jcmd's.
type command struct {
	name, help, impact string
	run                func(*session, arguments) error
	parameters         []parameter
	// local keeps it from JMX clients, as HotSpot does.
	local bool
}

// A parameter is an option, given by name, or else an argument, given by position.
type parameter struct {
	name, help, preset  string
	kind                valueType
	isOption, mandatory bool
}

type valueType string

const (
	booleanType valueType = "BOOLEAN"
	intType     valueType = "INT"
	textType    valueType = "STRING"
	fileType    valueType = "FILE"
)

func option(name string, kind valueType, preset, help string) parameter {
	return parameter{name: name, kind: kind, preset: preset, help: help, isOption: true}
}

func toggle(name, help string) parameter { return option(name, booleanType, "false", help) }

func optional(name string, kind valueType, help string) parameter {
	return parameter{name: name, kind: kind, help: help}
}

func mandatory(name string, kind valueType, help string) parameter {
	return parameter{name: name, kind: kind, help: help, mandatory: true}
}

// arguments holds the values that were given, by their parameters' names.
type arguments map[string]string

func (a arguments) on(name string) bool { return strings.EqualFold(a[name], "true") }

// number is 0 for one that was not given.
func (a arguments) number(name string) int64 {
	n, _ := strconv.ParseInt(a[name], 10, 64) // parse has checked it
	return n
}

func illegal(problem string) error {
	return model.IllegalArgumentException.With("%s", mutf8.FromGo(problem))
}

// split cuts a line at the spaces that are outside quotes, and drops the quotes. A path need not be UTF-8.
func split(line string) (words []string, err error) {
	var word strings.Builder
	var quote byte
	started := false
	for _, c := range []byte(line + " ") {
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote != 0 || c != ' ' && c != '\t' && c != '\r':
			word.WriteByte(c)
			started = true
		case started:
			words, started = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, illegal("Format error in diagnostic command arguments")
	}
	return words, nil
}

func (c *command) parse(words []string) (arguments, error) {
	if len(c.parameters) == 0 && len(words) > 0 {
		return nil, illegal("The argument list of this diagnostic command should be empty.")
	}
	given := arguments{}
	for _, word := range words {
		key, value, hasValue := strings.Cut(word, "=")
		i := slices.IndexFunc(c.parameters, func(p parameter) bool { return p.isOption && p.name == key })
		if i < 0 {
			i, value = slices.IndexFunc(c.parameters, func(p parameter) bool { _, done := given[p.name]; return !p.isOption && !done }), word
		} else if !hasValue && c.parameters[i].kind == booleanType {
			value = "true"
		}
		if i < 0 {
			return nil, illegal("Unknown argument '" + key + "' in diagnostic command.")
		}
		p := c.parameters[i]
		if _, again := given[p.name]; again {
			return nil, illegal("Duplicates in diagnostic command arguments")
		}
		if err := p.check(value); err != nil {
			return nil, err
		}
		given[p.name] = value
	}
	for _, p := range c.parameters {
		if p.mandatory && given[p.name] == "" {
			return nil, illegal("The argument '" + p.name + "' is mandatory.")
		}
	}
	return given, nil
}

func (p parameter) check(value string) error {
	if _, err := strconv.ParseInt(value, 10, 64); p.kind == intType && err != nil {
		return illegal("Integer parsing error in command argument '" + p.name + "'. Could not parse integer: " + value + ".")
	}
	if p.kind == booleanType && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
		return illegal("Boolean parsing error in command argument '" + p.name + "'. Could not parse boolean: " + value + ".")
	}
	return nil
}

// usage is what help prints.
func (c *command) usage() string {
	var syntax, positional, named string
	for _, p := range c.parameters {
		preset, place, need := p.preset, "[<"+p.name+">]", "[optional] "
		if preset == "" {
			preset = "no default value"
		}
		if p.mandatory {
			place, need = "<"+p.name+">", " "
		}
		line := "\t" + p.name + " : " + need + p.help + " (" + string(p.kind) + ", " + preset + ")\n"
		if p.isOption {
			named += line
		} else {
			syntax, positional = syntax+" "+place, positional+line
		}
	}
	if positional != "" {
		positional = "\nArguments:\n" + positional
	}
	if named != "" {
		syntax, named = " [options]"+syntax, "\nOptions: (options must be specified using the <key> or <key>=<value> syntax)\n"+named
	}
	return c.name + "\n" + c.help + "\n\nImpact: " + c.impact + "\n\nSyntax : " + c.name + syntax + "\n" + positional + named
}
