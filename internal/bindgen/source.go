package bindgen

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe-vm/troupe/internal/mutf8"
)

// A source file is outlined, not parsed. Between a class's braces, the tokens up to the next {, ; or = are
// the head of one declaration, and all that lies in a method's body or an initializer is skipped. That needs
// no grammar for statements, so it takes any release of Java, and at worst finds nothing in a file that is broken.
//
// A declaration is found again by a key that can be made both from source and from a class file:
//
//	Map.Entry                      a class
//	Map.Entry#KEY                  a field
//	Map.Entry#of(K,int[],Entry)    a method, with the last name of each type as it is written

// unit is what a source file says of each declaration, by key.
type unit map[string]outlined

type outlined struct {
	doc        string // without the marks of a comment
	parameters []string
}

// outline returns what the source of a class says under a key.
func (g *generator) outline(c *class, member string) outlined {
	top, _, _ := strings.Cut(sourceName(c.name), ".")
	name := path.Join(c.module, slashed(packageOf(c.name)), cmp.Or(mutf8.ToGo(c.file.SourceFile()), top+".java"))
	if g.units[name] == nil {
		var text []byte
		if strings.HasSuffix(name, ".java") {
			var err error
			text, err = readFirst(g.path.sources, name)
			g.err = cmp.Or(g.err, err)
		}
		g.units[name] = outlineSource(string(text))
	}
	return g.units[name][sourceName(c.name)+member]
}

func (g *generator) outlineOf(d *declaration) outlined {
	key := "#" + d.name
	if strings.HasPrefix(d.descriptor, "(") {
		key += "(" + join(d.written.parameters, func(t *javaType) string { return t.spell(lastName, "[]") }, ",") + ")"
	}
	return g.outline(d.holder, key)
}

func lastName(name string) string { return name[strings.LastIndexAny(name, ".$")+1:] }

// parameterNames has "" for a name that neither a class file nor a source gives, for m or a method that it overrides.
func (g *generator) parameterNames(m *member) []string {
	names := make([]string, len(m.parameters))
	for _, d := range append([]*declaration{m.declaration}, m.overridden...) {
		if !slices.Contains(names, "") {
			break
		}
		found, written := d.recordedNames(), g.outlineOf(d).parameters
		copy(found[len(found)-len(written):], written)
		for i := range names {
			names[i] = cmp.Or(names[i], found[i])
		}
	}
	return names
}

// maxClassDepth bounds the nesting of classes in a source. Deeper ones have no Javadoc.
const maxClassDepth = 32

type outliner struct {
	rest string
	doc  string // the last Javadoc that next has passed
	unit unit
}

func outlineSource(text string) unit {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	o := &outliner{rest: text, unit: unit{}}
	o.body("", false, 0)
	return o.unit
}

// body reads the declarations of a class, up to its closing brace. If constants, it starts with those of an enum.
func (o *outliner) body(class string, constants bool, depth int) {
	for o.rest != "" {
		doc, head, end := o.head(constants)
		switch keyword := typeKeyword(head); {
		case constants:
			if len(head) > 0 {
				o.unit[class+"#"+head[0]] = outlined{doc: doc}
			}
			if constants = end != ";"; end == "{" {
				o.skipTo("}")
			}
		case end == "{" && keyword >= 0 && depth < maxClassDepth:
			name := strings.TrimPrefix(class+"."+sourceName(head[keyword+1]), ".")
			o.unit[name] = outlined{doc: doc}
			o.body(name, head[keyword] == "enum", depth+1)
		default:
			o.member(class, doc, head)
			switch end {
			case "{":
				o.skipTo("}")
			case "=":
				o.skipTo(";")
			}
		}
		if end == "}" {
			return
		}
	}
}

// typeKeyword returns where the head of a class's declaration has its keyword, or -1 for another head.
func typeKeyword(head []string) int {
	for i := 0; i+1 < len(head) && head[i] != "("; i++ {
		if slices.Contains([]string{"class", "interface", "enum", "record"}, head[i]) && head[i+1] != "(" {
			return i
		}
	}
	return -1
}

// head returns the tokens that start a declaration, without annotations and type arguments, and the token that ends them.
func (o *outliner) head(constant bool) (doc string, head []string, end string) {
	o.doc = ""
	angles, annotated := 0, false
	for token := o.next(); token != ""; token = o.next() {
		if len(head) == 0 && o.doc != "" {
			doc = o.doc
		}
		switch {
		case token == "@":
			if token = o.next(); token == "interface" {
				head = append(head, token)
			}
			annotated = token != "interface"
			continue
		case annotated && token == ".":
			o.next()
			continue
		case token == "(" && (annotated || constant):
			o.skipTo(")")
		case token == "<":
			angles++
		case token == ">":
			angles--
		case strings.Contains("{};=", token) || constant && token == ",":
			return doc, head, token
		case angles == 0:
			head = append(head, token)
		}
		annotated = false
	}
	return doc, head, ""
}

func (o *outliner) member(class, doc string, head []string) {
	open, end := slices.Index(head, "("), slices.Index(head, ")")
	if open < 1 || end < open {
		if names := slices.DeleteFunc(head, func(token string) bool { return token == "[" || token == "]" }); len(names) > 0 {
			o.unit[class+"#"+names[len(names)-1]] = outlined{doc: doc}
		}
		return
	}
	var types, names, words []string
	dimensions := 0
	for _, token := range append(head[open+1:end], ",") {
		switch token {
		case "[", "...":
			dimensions++
		case "]", ".":
		case ",":
			if n := len(words); n >= 2 && words[n-1] != "this" {
				types, names = append(types, lastName(words[n-2])+strings.Repeat("[]", dimensions)), append(names, words[n-1])
			}
			words, dimensions = nil, 0
		default:
			words = append(words, token)
		}
	}
	name := head[open-1]
	if name == lastName(class) {
		name = constructor
	}
	o.unit[class+"#"+name+"("+strings.Join(types, ",")+")"] = outlined{doc: doc, parameters: names}
}

// skipTo passes the next such token that is not within brackets.
func (o *outliner) skipTo(end string) {
	depth := 0
	for token := o.next(); token != "" && (depth > 0 || token != end); token = o.next() {
		switch token {
		case "(", "{":
			depth++
		case ")", "}":
			depth--
		}
	}
}

// next returns a word, a mark, or the quote of a literal. At the end it returns "".
func (o *outliner) next() (token string) {
	for {
		o.rest = strings.TrimLeftFunc(o.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(o.rest, "///"):
			o.markdownComment()
		case strings.HasPrefix(o.rest, "//"):
			_, o.rest, _ = strings.Cut(o.rest, "\n")
		case strings.HasPrefix(o.rest, "/*"):
			o.blockComment()
		case strings.HasPrefix(o.rest, `"""`):
			return o.literal(`"""`)
		case strings.HasPrefix(o.rest, `"`), strings.HasPrefix(o.rest, "'"):
			return o.literal(o.rest[:1])
		default:
			size := len(o.rest) - len(strings.TrimLeftFunc(o.rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$' }))
			if strings.HasPrefix(o.rest, "...") {
				size = len("...")
			} else if size == 0 {
				_, size = utf8.DecodeRuneInString(o.rest)
			}
			token, o.rest = o.rest[:size], o.rest[size:]
			return token
		}
	}
}

func (o *outliner) literal(quote string) string {
	at := len(quote)
	for ; at < len(o.rest) && !strings.HasPrefix(o.rest[at:], quote); at++ {
		if o.rest[at] == '\\' {
			at++
		}
	}
	o.rest = o.rest[min(at+len(quote), len(o.rest)):]
	return quote
}

func (o *outliner) blockComment() {
	var text string
	if text, o.rest, _ = strings.Cut(o.rest[len("/*"):], "*/"); !strings.HasPrefix(text, "*") {
		return
	}
	var doc strings.Builder
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimLeft(line, " \t"); strings.HasPrefix(trimmed, "*") {
			line = strings.TrimLeft(trimmed, "*")
		}
		doc.WriteString(line)
	}
	o.doc = doc.String()
}

// markdownComment keeps the paragraphs of a comment in Markdown, by giving them HTML's marks.
func (o *outliner) markdownComment() {
	var doc strings.Builder
	for strings.HasPrefix(o.rest, "///") {
		var line string
		line, o.rest, _ = strings.Cut(o.rest, "\n")
		o.rest = strings.TrimLeft(o.rest, " \t")
		line = strings.ReplaceAll(strings.TrimLeft(line, "/"), "<", "&lt;")
		doc.WriteString(cmp.Or(strings.TrimSpace(line), "<p>") + "\n")
	}
	o.doc = doc.String()
}
