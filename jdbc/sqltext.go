package jdbc

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// outline is what the keywords of some SQL say about it.
type outline struct {
	script  bool // it has more than one statement
	inserts bool // it is one statement, which may generate keys
	query   bool // it is one statement, which only reads
	// fromSelect says that it inserts the rows of a SELECT, and not of VALUES.
	fromSelect bool
}

func outlineOf(sql string, p product) (o outline) {
	var first, source string
	var ended, writes bool
	for _, word := range words(sql, p) {
		switch {
		case word == ";":
			ended = first != ""
		case ended:
			return outline{script: true}
		case first == "":
			first = word
		case isOneOf(word, "INTO", "UPDATE", "DELETE"):
			writes = true
		case source == "" && isOneOf(word, "SELECT", "VALUES"):
			source = word
		}
	}
	o.inserts = isOneOf(first, "INSERT", "MERGE", "REPLACE", "UPSERT") || isOneOf(first, "WITH") && writes
	o.fromSelect = o.inserts && isOneOf(source, "SELECT")
	o.query = isOneOf(first, "SELECT", "WITH", "VALUES", "TABLE", "SHOW", "EXPLAIN") && !writes
	return o
}

func isOneOf(word string, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.EqualFold(word, keyword) })
}

// words yields the words and semicolons that are outside quotes and comments, each with its offset.
func words(sql string, p product) iter.Seq2[int, string] {
	skipped := [][2]string{{"'", "'"}, {`"`, `"`}, {"`", "`"}, {"--", "\n"}, {"/*", "*/"}, {"\ufeff", ""}, {"$$", "$$"}}
	switch p {
	case sqlite:
		skipped = append(skipped, [2]string{"[", "]"})
	case h2:
		skipped = append(skipped, [2]string{"//", "\n"})
	}
	return func(yield func(int, string) bool) {
		for size := len(sql); sql != ""; {
			if i := slices.IndexFunc(skipped, func(s [2]string) bool { return strings.HasPrefix(sql, s[0]) }); i >= 0 {
				_, sql, _ = strings.Cut(sql[len(skipped[i][0]):], skipped[i][1])
				continue
			}
			n := 1
			for isWordByte(sql[0]) && n < len(sql) && isWordByte(sql[n]) {
				n++
			}
			if (isWordByte(sql[0]) || sql[0] == ';') && !yield(size-len(sql), sql[:n]) {
				return
			}
			sql = sql[n:]
		}
	}
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= utf8.RuneSelf
}
