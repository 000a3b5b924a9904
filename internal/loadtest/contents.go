package loadtest

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/troupe-vm/troupe/internal/loadtest/driver"
	"github.com/troupe-vm/troupe/internal/mutf8"
)

const (
	defaultContents = "random:64"
	largestContents = 64 << 20
)

var errContents = errors.New("want text:TEXT, file:PATH or random:BYTES, of up to 64 MiB")

// parseContents returns the memory from which each call makes its String or its byte[].
func parseContents(word string, kind driver.Kind, jni bool) (contents []byte, err error) {
	switch form, rest, found := strings.Cut(word, ":"); {
	case found && form == "text":
		contents = []byte(rest)
	case found && form == "file":
		contents, err = readContents(rest)
	case found && form == "random":
		contents, err = randomContents(rest, kind)
	default:
		err = errContents
	}
	switch {
	case err != nil || kind == driver.Bytes:
		return contents, err
	case !utf8.Valid(contents):
		return nil, errors.New("the text of a String must be UTF-8")
	case jni:
		return []byte(mutf8.FromGo(string(contents)) + "\x00"), nil
	}
	return contents, nil
}

func readContents(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	contents, err := io.ReadAll(io.LimitReader(file, largestContents+1))
	if len(contents) > largestContents {
		return nil, errContents
	}
	return contents, err
}

// randomContents is the same in every run. For a String it is letters.
func randomContents(size string, kind driver.Kind) ([]byte, error) {
	n, err := strconv.Atoi(size)
	if err != nil || n < 0 || n > largestContents {
		return nil, errContents
	}
	contents := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(contents) // it never fails
	if kind == driver.String {
		for i, b := range contents {
			contents[i] = 'a' + b%26
		}
	}
	return contents, nil
}
