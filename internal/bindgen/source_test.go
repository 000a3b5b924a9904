package bindgen

import (
	"bytes"
	"go/format"
	"reflect"
	"testing"
)

const sample = `package p;
import java.util.*;
/** A. */ @SuppressWarnings({"a", "}"}) @p.Marked(by = A.class)
public sealed class A<T extends List<T>> permits B {
	/** Text. */ public static final String TEXT = """
		} "quoted" /** not this */ \""" """, OTHER = "\"{";
	static { char c = '}'; }
	Runnable r = () -> { class Local { /** No. */ void m() {} } };
	/** New. */ A(int record) {}
	/** Generic. */ @Deprecated public <K, V> Map<K, V>[] m(final @Named("x") Map.Entry<K, List<V>> entry, int old[], T @X ... rest) throws E { }
	/// Markdown, with List<String>.
	///
	/// More.
	abstract void record(A<T> this, java.lang.String s);
	/** E. */ enum E { /** One. */ @X ONE(1, "a") { void m() {} }, /** Two. */ TWO; /** In E. */ int[] size; }
	/** Note. */ @interface Note { /** Value. */ int[] value() default {1}; /** Next. */ int next(); }
	/** R. */ record R(int x) { /** Of. */ static R of(int y) { return null; } }
}`

func TestOutline(t *testing.T) {
	got := outlineSource(sample)
	for key, want := range map[string]outlined{
		"A": {doc: " A. "}, "A#TEXT": {doc: " Text. "}, "A#<init>(int)": {" New. ", []string{"record"}},
		"A#m(Entry,int[],T[])": {" Generic. ", []string{"entry", "old", "rest"}},
		"A#record(String)":     {"Markdown, with List&lt;String>.\n<p>\nMore.\n", []string{"s"}},
		"A.E#ONE":              {doc: " One. "}, "A.E#TWO": {doc: " Two. "}, "A.E#size": {doc: " In E. "},
		"A.Note": {doc: " Note. "}, "A.Note#next()": {doc: " Next. "}, "A.R": {doc: " R. "}, "A.R#of(int)": {" Of. ", []string{"y"}}, "A#m()": {},
	} {
		if !reflect.DeepEqual(got[key], want) {
			t.Errorf("%s: got %q, want %q", key, got[key], want)
		}
	}
}

func TestJavadoc(t *testing.T) {
	got := goComment(parseJavadoc(` {@return the {@code Map<K, {V}>} of <b>all</b>} See {@link #of(int, long)} and {@link List the
 list} &amp; a@b.
 <ul><li>One<li>Two</ul>
 <pre>{@code
 @Override
   x < 1
 }</pre>
 @param <T> a type
 @param size how
     large
 @throws IOException if it fails
 @since 1
 @deprecated Use {@link B#m}.`).text(false))
	want := `// Returns the Map<K, {V}> of all. See of(int, long) and the list & a@b.
//
//   - One
//
//   - Two
//
// In code:
//
//	@Override
//	  x < 1
//
// Parameters:
//   - size: how large
//
// Throws IOException if it fails.
//
// Deprecated: Use B.m.
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

// FuzzComment checks that any source has an outline, and that any Javadoc becomes a comment which gofmt leaves alone.
func FuzzComment(f *testing.F) {
	for _, text := range []string{
		sample, sample[:200], "<pre>\n+build x\n</pre>", "&#43;build x", "<p>go:build x", "{@code", "}}{@link", "<p># Title<p>1. a<pre> - b</pre>",
		"[a]: https://example.com", "\x00\ufeff\r\xff\u2028", "<pre>\t\n\t a\n  b \n</pre>", "''``'''", "<!--", "/**/ class", `"\`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		outlineSource(text)
		parseSignature(text)
		source := []byte("package p\n\n" + goComment("A is a.\n\n"+parseJavadoc(text).text(false)) + "var A int\n")
		if formatted, err := format.Source(source); err != nil || !bytes.Equal(formatted, source) {
			t.Errorf("%q has become %q, and then %q, %v", text, source, formatted, err)
		}
	})
}
