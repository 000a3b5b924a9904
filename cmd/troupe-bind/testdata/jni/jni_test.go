package jni

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if err := Start(os.Getenv("ZOO_CLASSES")); err != nil {
		panic(err)
	}
	m.Run()
}

func BenchmarkStatic(b *testing.B) {
	for b.Loop() {
		if n, err := Add(1, 2); n != 3 {
			b.Fatal(n, err)
		}
	}
}

func BenchmarkInstance(b *testing.B) {
	for b.Loop() {
		if n, err := Plus(1, 2); n != 3 {
			b.Fatal(n, err)
		}
	}
}

func BenchmarkString(b *testing.B) {
	for b.Loop() {
		if n, err := Length("a line of text"); n != 14 {
			b.Fatal(n, err)
		}
	}
}
