package options

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A wordReader hands out a command line word by word. It opens an @argfile
// only on reaching it, so that one among the program's arguments stays a word.
type wordReader struct {
	expanded []string // come first, and are taken as they are
	raw      []string
	noFiles  bool
}

// next returns the next word, or io.EOF.
func (r *wordReader) next() (string, error) {
	for len(r.expanded) == 0 {
		if len(r.raw) == 0 {
			return "", io.EOF
		}
		words, err := r.expand(r.raw[0])
		if err != nil {
			return "", err
		}
		r.expanded, r.raw = words, r.raw[1:]
	}
	word := r.expanded[0]
	r.expanded = r.expanded[1:]
	return word, nil
}

// rest returns the words that have not been read, without expanding any more.
func (r *wordReader) rest() []string {
	return slices.Concat(r.expanded, r.raw)
}

func (r *wordReader) expand(word string) ([]string, error) {
	switch {
	case strings.HasPrefix(word, "--source") && strings.Contains(word, " "):
		return splitVariable(word) // the kernel passes the options of a #! line as one word
	case r.noFiles || len(word) < 2 || word[0] != '@':
		return []string{word}, nil
	case word[1] == '@':
		return []string{word[1:]}, nil
	}
	text, err := os.ReadFile(word[1:])
	if err != nil {
		return nil, fmt.Errorf("cannot read the argument file: %w", err)
	}
	return splitArgFile(string(text)), nil
}

const (
	lineEnds   = "\r\n"
	whiteSpace = " \t\f" + lineEnds
)

// splitArgFile returns the words of an argument file, in which # starts a comment.
func splitArgFile(text string) []string {
	var words []string
	for {
		if text = strings.TrimLeft(text, whiteSpace); text == "" {
			return words
		}
		var word string
		word, text = cutArgFileWord(text)
		if !strings.HasPrefix(text, "#") {
			words = append(words, word)
		} else if end := strings.IndexAny(text, lineEnds); end >= 0 {
			text = text[end:] // java too drops a word that runs into a comment
		} else {
			return words
		}
	}
}

// cutArgFileWord reads up to white space or # outside quotes. A line's end also
// ends a quotation. Only inside quotes does a backslash escape, or join two lines.
func cutArgFileWord(text string) (word, rest string) {
	var b strings.Builder
	var quote byte
	for text != "" {
		c := text[0]
		if strings.IndexByte(lineEnds, c) >= 0 || quote == 0 && strings.IndexByte(whiteSpace+"#", c) >= 0 {
			break
		}
		text = text[1:]
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 || c != '\\' || text == "":
			b.WriteByte(c)
		case strings.IndexByte(lineEnds, text[0]) >= 0:
			text = strings.TrimLeft(text, whiteSpace)
		default:
			b.WriteByte(unescape(text[0]))
			text = text[1:]
		}
	}
	return b.String(), text
}

func unescape(c byte) byte {
	if i := strings.IndexByte("nrtf", c); i >= 0 {
		return "\n\r\t\f"[i]
	}
	return c
}

// splitVariable returns the words of an environment variable, which has quotes
// but no escapes or comments.
func splitVariable(text string) ([]string, error) {
	var words []string
	for {
		if text = strings.TrimLeft(text, whiteSpace); text == "" {
			return words, nil
		}
		var word strings.Builder
		for text != "" && strings.IndexByte(whiteSpace, text[0]) < 0 {
			piece, rest := text[:1], text[1:]
			if piece == `"` || piece == "'" {
				var closed bool
				if piece, rest, closed = strings.Cut(rest, piece); !closed {
					return nil, errors.New("a quote is not closed")
				}
			}
			word.WriteString(piece)
			text = rest
		}
		words = append(words, word.String())
	}
}
