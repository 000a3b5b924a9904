package bindgen

import (
	"cmp"
	"go/doc/comment"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// commentWidth is the number of bytes at which a paragraph's lines are broken.
const commentWidth = 100

// javadoc is a comment as the paragraphs of a Go one.
type javadoc struct {
	description []string
	parameters  []string
	notes       []string // on the result and the exceptions
	deprecation string
}

func (g *generator) classDoc(c *class) string {
	return g.javadoc(g.outline(c, "")).text(c.file.Attribute("Deprecated") != nil)
}

// memberDoc gives only the first paragraph of what a member inherits from the JDK or from another bound class.
func (g *generator) memberDoc(b *binding, m *member) string {
	if m.holder.name == objectClass && b.name != objectClass {
		return ""
	}
	doc := g.javadoc(g.outlineOf(m.declaration))
	if m.holder != b.class && (g.bound[m.holder.name] != nil || m.holder.module != "") {
		doc = javadoc{description: doc.summary(), deprecation: doc.deprecation}
	}
	for _, d := range m.overridden {
		if len(doc.description) == 0 {
			doc.description = g.javadoc(g.outlineOf(d)).summary()
		}
	}
	return doc.text(m.holder.file.MemberAttribute(m.info, "Deprecated") != nil)
}

func (d javadoc) summary() []string { return d.description[:min(len(d.description), 1)] }

func (d javadoc) text(deprecated bool) string {
	paragraphs := slices.Clone(d.description)
	if len(d.parameters) > 0 {
		paragraphs = append(paragraphs, "Parameters:\n"+strings.Join(d.parameters, "\n"))
	}
	paragraphs = append(paragraphs, d.notes...)
	if deprecated || d.deprecation != "" {
		paragraphs = append(paragraphs, wrap("Deprecated: "+cmp.Or(d.deprecation, "Java marks it so."), ""))
	}
	return strings.Join(paragraphs, "\n\n")
}

// markup matches what is not plain text: a block tag, the start of an inline tag, a brace, an HTML comment's start, or an HTML tag.
var markup = regexp.MustCompile(`(?m)^[ \t]*@\w+|\{@\w+ ?|[{}]|<!--|</?[a-zA-Z][^<>]*>`)

// These stand for structure in a comment's text, from which printable has removed all such characters.
const paragraphMark, codeMark, itemMark, tagMark = "\x01", "\x02", "\x03", "\x04"

// javadoc parses a comment once, though each subclass may inherit it.
func (g *generator) javadoc(o outlined) javadoc {
	d, known := g.docs[o.doc]
	if !known && !g.NoJavadoc {
		d = parseJavadoc(o.doc)
		g.docs[o.doc] = d
	}
	return d
}

func parseJavadoc(text string) (d javadoc) {
	description, tags, _ := strings.Cut(stripMarkup(printable(text)), tagMark)
	for paragraph := range strings.SplitSeq(description, paragraphMark) {
		if code, ok := strings.CutPrefix(paragraph, codeMark); ok {
			paragraph = "\t" + strings.ReplaceAll(strings.Trim(code, "\n"), "\n", "\n\t")
			if n := len(d.description); n > 0 && strings.HasPrefix(d.description[n-1], listMark) {
				paragraph = "In code:\n\n" + paragraph // or gofmt would make it part of the list
			}
		} else if item, ok := strings.CutPrefix(paragraph, itemMark); ok {
			paragraph = listItem(item)
		} else {
			paragraph = sentence(paragraph)
		}
		if strings.Trim(paragraph, " \t\n-") != "" {
			d.description = append(d.description, paragraph)
		}
	}
	for tag := range strings.SplitSeq(tags, tagMark) {
		name, text := firstWord(printable(tag))
		switch subject, rest := firstWord(text); name {
		case "@param":
			if rest != "" && !strings.HasPrefix(subject, "<") {
				d.parameters = append(d.parameters, listItem(subject+": "+rest))
			}
		case "@return":
			if text != "" {
				d.notes = append(d.notes, sentence("Returns: "+text))
			}
		case "@throws", "@exception":
			d.notes = append(d.notes, sentence("Throws "+text))
		case "@deprecated":
			d.deprecation = text
		}
	}
	return d
}

func firstWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.Join(strings.Fields(text), " "), " ")
	return word, rest
}

const listMark = "  - "

func listItem(text string) string { return listMark + wrap(text, "    ") }

// sentence ends a paragraph with a period, without which gofmt may make it a heading.
func sentence(text string) string {
	text = wrap(text, "")
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		return text + "."
	}
	return text
}

// stripMarkup leaves plain text and the marks of structure.
func stripMarkup(text string) string {
	var out strings.Builder
	var open []string // what to write at the closing brace of each inline tag
	for {
		at := markup.FindStringIndex(text)
		if at == nil {
			return out.String() + unescape(text)
		}
		out.WriteString(unescape(text[:at[0]]))
		token := strings.TrimSpace(text[at[0]:at[1]])
		atLineStart := at[0] > 0 || out.Len() == 0
		text = text[at[1]:]
		var content string
		switch token {
		case "{@code", "{@literal":
			content, text = cutAtBrace(text)
			out.WriteString(content)
		case "{@snippet":
			content, text = cutAtBrace(text)
			_, content, _ = strings.Cut(content, "\n")
			out.WriteString(paragraphMark + codeMark + content + paragraphMark)
		case "{@link", "{@linkplain", "{@value":
			content, text = cutAtBrace(text)
			out.WriteString(linkText(content))
		case "{@return":
			out.WriteString("Returns ")
			open = append(open, ".")
		case "<!--":
			_, text, _ = strings.Cut(text, "-->")
		case "{":
			out.WriteString("{")
			open = append(open, "}")
		case "}":
			end := "}"
			if n := len(open) - 1; n >= 0 {
				end, open = open[n], open[:n]
			}
			out.WriteString(end)
		default:
			switch {
			case token[0] == '{':
				open = append(open, "")
			case token[0] == '<':
				out.WriteString(htmlMark(token))
			case atLineStart:
				out.WriteString(tagMark + token)
			default:
				out.WriteString(" " + token)
			}
		}
	}
}

func unescape(text string) string { return printable(html.UnescapeString(text)) }

// cutAtBrace splits text at the brace that closes an inline tag.
func cutAtBrace(text string) (content, rest string) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return text[:i], text[i+1:]
			}
		}
	}
	return text, ""
}

var link, htmlTag = regexp.MustCompile(`(?s)^([^\s(]*(?:\([^)]*\))?)\s*(.*)`), regexp.MustCompile(`\{@\w+\s*|\}|</?[a-zA-Z][^<>]*>`)

// linkText returns a link's label, or else what it refers to.
func linkText(content string) string {
	parts := link.FindStringSubmatch(strings.TrimSpace(content))
	target := strings.ReplaceAll(strings.TrimPrefix(parts[1], "#"), "#", ".")
	return cmp.Or(unescape(htmlTag.ReplaceAllString(parts[2], "")), target)
}

// htmlMark returns what stands for an HTML tag.
func htmlMark(tag string) string {
	name, _ := firstWord(strings.Trim(tag, "<>"))
	switch strings.TrimSuffix(strings.ToLower(name), "/") {
	case "pre":
		return paragraphMark + codeMark
	case "li", "dt":
		return paragraphMark + itemMark
	case "p", "/pre", "/ul", "/ol", "/dl", "tr", "/table", "blockquote", "/blockquote", "h1", "h2", "h3", "h4", "/h1", "/h2", "/h3", "/h4":
		return paragraphMark
	case "br", "td", "th", "dd":
		return " "
	}
	if first := rune(tag[1]); unicode.IsUpper(first) && strings.ToUpper(tag) != tag || len(name) == 1 && strings.Contains("TEKVR", name) {
		return tag // it is a type argument, as in List<String>
	}
	return ""
}

// wrap fills a paragraph. Each line but the first is indented.
func wrap(text, indent string) string {
	var out strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column > 0 && column+len(word) >= commentWidth {
			out.WriteString("\n" + indent)
			column = 0
		} else if column > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(word)
		column += len(word) + 1
	}
	return out.String()
}

// printable replaces what Go refuses in a source file, and what would hide or reorder text in an editor.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// directive matches the start of a line that gofmt or go vet would take for a build constraint or a misspelt directive.
var directive = regexp.MustCompile(`(?m)^([ \t]*)(\+build|go:)`)

// goComment returns text as a doc comment that gofmt leaves as it is, and that means nothing to any tool.
func goComment(text string) string {
	text = printable(text)
	// One round of gofmt's rules may bring out structure that the next changes.
	for round, previous := 0, ""; text != previous; round++ {
		if round == 8 {
			return "// Its documentation cannot be written as a Go comment.\n"
		}
		previous = text
		text = string(new(comment.Printer).Comment(new(comment.Parser).Parse(directive.ReplaceAllString(text, `$1\$2`))))
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\n"); line != "" && line[0] != '\t' {
			line = " " + line
		}
		out.WriteString("//" + line + "\n")
	}
	return out.String()
}
