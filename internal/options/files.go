package options

// This file reads the files that hold more VM flags.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	optionsFileFlag   = "-XX:VMOptionsFile="
	j9OptionsFileFlag = "-Xoptionsfile="
	settingsFileFlag  = "-XX:Flags="

	largestFlagFile = 16 << 20
)

var errNestedFile = errors.New("one options file cannot name another")

// fileFlags have no action of their own, since expandFiles replaces them before any flag is applied.
func fileFlags() []flag {
	nested := func(*Options, string) error { return errNestedFile }
	return []flag{
		vmFlag(optionsFileFlag+"<path>", "stands for the VM options in that file, separated by white space, with quotes as in JAVA_TOOL_OPTIONS", nested),
		vmFlag(j9OptionsFileFlag+"<path>", "the same, with comment lines that start with # and a backslash to join two lines", nested),
		vmFlag(settingsFileFlag+"<path>", "a file like that of -XX flags without the prefix, such as +UsePerfData, which all other options override", nested),
	}
}

// expandFiles replaces each options file by its flags. Then it does the same for the last settings file, whose flags come first.
func (o *Options) expandFiles(args []argument) (expanded []argument, err error) {
	isOptionsFile := func(a argument) bool { return a.name == optionsFileFlag || a.name == j9OptionsFileFlag }
	isSettingsFile := func(a argument) bool { return a.name == settingsFileFlag }
	expanded = args
	for i, arg := range slices.Backward(args) {
		if isOptionsFile(arg) {
			inside, err := flagsInFile(arg)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(inside, isHotSpotOptionsFile) {
				return nil, wordedError{"A VM options file may not refer to a VM options file. Specification of '" + optionsFileFlag +
					"<file-name>' in the options file '" + arg.value + "' is an error", errNestedFile}
			}
			expanded = slices.Concat(expanded[:i], inside, expanded[i+1:])
		}
	}
	for _, arg := range slices.Backward(expanded) {
		if isSettingsFile(arg) {
			o.hasSettingsFile = true
			inside, err := flagsInFile(arg)
			return append(inside, slices.DeleteFunc(expanded, isSettingsFile)...), err
		}
	}
	return expanded, nil
}

func isHotSpotOptionsFile(a argument) bool { return a.name == optionsFileFlag }

// checkOneOptionsFile refuses, as HotSpot does, a second -XX:VMOptionsFile in one command line or one variable.
func checkOneOptionsFile(args []argument) error {
	if i := slices.IndexFunc(args, isHotSpotOptionsFile); i >= 0 && slices.ContainsFunc(args[i+1:], isHotSpotOptionsFile) {
		return wordedError{"The option '" + args[i].text + "' is already specified in the same command line or variable",
			errors.New("name any other file as an @argfile")}
	}
	return nil
}

// warnOfIgnoredFiles is for the two files that early releases of HotSpot read from the current directory unasked.
func (o *Options) warnOfIgnoredFiles() {
	const commandFileFlag = "-XX:CompileCommandFile="
	warn := func(file, flag string) {
		if exists(file) {
			o.warnAsHotSpot("%[1]s file is present but has been ignored.  Run with %[2]s%[1]s to load the file.", file, flag)
		}
	}
	if !o.hasSettingsFile {
		warn(".hotspotrc", settingsFileFlag)
	}
	if !slices.ContainsFunc(o.VMArguments, func(word string) bool { return strings.HasPrefix(word, commandFileFlag) }) {
		warn(".hotspot_compiler", commandFileFlag)
	}
}

func flagsInFile(file argument) ([]argument, error) {
	text, err := readFlagFile(file.value)
	if err != nil {
		return nil, wordedError{"Could not open options file '" + file.value + "'", err}
	}
	if file.name != optionsFileFlag {
		text = strings.ReplaceAll(withoutComments(text), "\\\n", "")
	}
	words, err := splitVariable(text)
	if err != nil {
		return nil, wordedError{"Unmatched quote in " + file.text, err}
	}
	origin := file.origin
	if file.name == settingsFileFlag {
		origin = ByFile
		for i := range words {
			words[i] = "-XX:" + words[i]
		}
	}
	args, err := newTable().parseAll(words)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.text, err)
	}
	return from(origin, args), nil
}

// readFlagFile returns a file's text without a byte order mark, and with LF for CRLF.
func readFlagFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestFlagFile+1))
	if err == nil && len(text) > largestFlagFile {
		err = fmt.Errorf("the file is larger than %d MiB", largestFlagFile>>20)
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"), err
}

// withoutComments drops the rest of each line from a # that starts a word outside quotes.
func withoutComments(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		var quote byte
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case quote != 0 && c == quote:
				quote = 0
			case quote != 0:
			case c == '"' || c == '\'':
				quote = c
			case c == '#' && (i == 0 || strings.IndexByte(whiteSpace, line[i-1]) >= 0):
				line = line[:i] + "\n"
			}
		}
		b.WriteString(line)
	}
	return b.String()
}

// from marks args as having come from origin.
func from(origin Origin, args []argument) []argument {
	for i := range args {
		args[i].origin = origin
	}
	return args
}
