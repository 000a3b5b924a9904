//go:build slow

package main

import (
	"os"
	"path/filepath"
	"testing"
)

// compiles checks that bindings build and pass go vet, and returns their text.
func compiles(t *testing.T, args ...string) string {
	t.Helper()
	file, source := bindings(t, args...)
	overlay := overlayFlag(t, "testdata/large", file)
	command(t, nil, "go", "build", overlay, "./testdata/large")
	command(t, nil, "go", "vet", overlay, "./testdata/large")
	return source
}

func TestSlowJavaBase(t *testing.T) {
	contains(t, compiles(t, "java.base"), "type ConcurrentHashMap ", "type SSLContext ")
}

func TestSlowLucene(t *testing.T) {
	dir := t.TempDir()
	for _, kind := range []string{"jar", "jar:sources"} {
		command(t, nil, "mvn", "-q", "-B", "dependency:copy", "-Dartifact=org.apache.lucene:lucene-core:10.6.0:"+kind, "-DoutputDirectory="+dir)
	}
	contains(t, compiles(t, "-cp", filepath.Join(dir, "*"), "org.apache.lucene..."), "type IndexWriter ", "// Adds a document to this index.")
}

// onePage is a PDF without a table of offsets, which PDFBox rebuilds.
const onePage = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 10 100 Td (Hello, PDF) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
`

// TestSlowExample builds a copy of examples/pdf as its comment says, and runs that without its jars.
func TestSlowExample(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	check(t, err)
	t.Chdir(t.TempDir())
	for _, name := range []string{"go.mod", "main.go", "pom.xml"} {
		text, err := os.ReadFile(filepath.Join(checkout, "examples/pdf", name))
		check(t, err)
		check(t, os.WriteFile(name, text, 0o600))
	}
	check(t, os.WriteFile("hello.pdf", []byte(onePage), 0o600))
	command(t, nil, "go", "work", "init", ".", checkout)
	command(t, nil, "go", "generate")
	command(t, nil, "go", "build")
	check(t, os.RemoveAll("lib"))
	contains(t, command(t, []string{"TROUPE_JAVA_HOME=/absent"}, "./pdftext", "hello.pdf"), "Hello, PDF\n")
}
