package options

import (
	"errors"
	goflag "flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = goflag.Bool("update", false, "rewrite the tables in docs/options.md")

func TestDocsMatchTheTable(t *testing.T) {
	const (
		page    = "../../docs/options.md"
		command = "go test ./internal/options -run Docs -update"
		marker  = "<!-- The rest of this page is written by: " + command + " -->\n"
	)
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, found := strings.Cut(string(text), marker)
	switch want := markdownTables(); {
	case !found:
		t.Errorf("%s has lost the line %s", page, marker)
	case *update:
		if err := os.WriteFile(page, []byte(prose+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	case tables != want:
		t.Errorf("%s differs from the table of flags; run: %s", page, command)
	}
}

func markdownTables() string {
	var b strings.Builder
	for _, section := range sections() {
		column := "why"
		if section.treatment == honoured {
			column = "meaning"
		}
		fmt.Fprintf(&b, "\n## %s\n\n| option | %s |\n| --- | --- |\n", section.title, column)
		for _, f := range section.flags {
			fmt.Fprintf(&b, "| `%s` | %s |\n", strings.ReplaceAll(f.syntax, ", ", "`, `"), markCode(f.help))
		}
		if section.treatment == warned {
			for _, p := range unmetPromises() {
				fmt.Fprintf(&b, "| `-XX:` flags named `%s` | %s |\n", strings.ReplaceAll(p.names, " ", "`, `"), markCode(p.why))
			}
		}
	}
	return b.String()
}

// markCode puts backquotes round the flags in a help text, and round words that Markdown would misread.
func markCode(help string) string {
	words := strings.Fields(help)
	for i, word := range words {
		if code := strings.TrimRight(word, ",;"); word[0] == '-' || strings.ContainsAny(word, "<*@") {
			words[i] = "`" + code + "`" + word[len(code):]
		}
	}
	return strings.Join(words, " ")
}

func TestEverySpellingReachesItsFlag(t *testing.T) {
	table := newTable()
	for _, s := range table.all() {
		word := s.name
		if s.form == toggle {
			word = "-XX:+" + s.name
		}
		if got := table.lookup(word); got.flag != s.flag {
			t.Errorf("%s of %q is hidden by another row", word, s.flag.syntax)
		}
		if got := newTable().lookup(word); got.flag == nil || got.flag.syntax != s.flag.syntax {
			t.Errorf("%s of %q is hidden by a row of the first section", word, s.flag.syntax)
		}
		if acts := (s.flag.set != nil) != (s.flag.launch != nil); acts != (s.flag.treatment == honoured) {
			t.Errorf("%s: a flag must have one action if it is honoured, and otherwise none", word)
		}
	}
}

func TestAPlainCommandLineBuildsOneSection(t *testing.T) {
	whole := testing.AllocsPerRun(1, func() { newTable().all() })
	plain := testing.AllocsPerRun(1, func() {
		c := &commandLine{table: newTable(), words: wordReader{raw: []string{"-cp", "dir", "-Da=b", "Main"}}}
		if err := errors.Join(c.readFlags(), c.chooseProgram()); err != nil || c.table.complete {
			t.Errorf("the error is %v, and the table is complete: %t", err, c.table.complete)
		}
	})
	t.Logf("the whole table takes %v allocations, and a plain command line %v", whole, plain)
}

func TestHelpListsEveryHonouredFlag(t *testing.T) {
	text := HelpStandard.Text(TroupeCommand) + HelpExtra.Text(TroupeCommand)
	for _, s := range newTable().all() {
		if s.flag.treatment == honoured && !strings.Contains(text, s.name) {
			t.Errorf("the help does not mention %s", s.name)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if len(line) > helpWidth {
			t.Errorf("too wide: %s", line)
		}
	}
}
