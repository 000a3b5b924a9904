// Bound times calls through generated code, and takes the flags of a test binary. It is not
// one, since there each call also reads the clock to see whether it is in a synctest bubble.
package main

import (
	"context"
	"log"
	"os"
	"regexp"
	"testing"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/cmd/troupe-bind/testdata/zoo"
)

func main() {
	ctx := context.Background()
	vm, err := troupe.New(ctx, troupe.WithClassPath(os.Getenv("ZOO_CLASSES")))
	if err != nil {
		log.Fatal(err)
	}
	instance, err := zoo.NewZoo(ctx, vm)
	if err != nil {
		log.Fatal(err)
	}
	testing.Main(regexp.MatchString, nil, []testing.InternalBenchmark{
		{Name: "BenchmarkStatic", F: func(b *testing.B) {
			for b.Loop() {
				if n, err := zoo.Zoo_Add(ctx, vm, 1, 2); n != 3 {
					b.Fatal(n, err)
				}
			}
		}},
		{Name: "BenchmarkInstance", F: func(b *testing.B) {
			for b.Loop() {
				if n, err := instance.Plus(ctx, 1, 2); n != 3 {
					b.Fatal(n, err)
				}
			}
		}},
		{Name: "BenchmarkString", F: func(b *testing.B) {
			for b.Loop() {
				if n, err := zoo.Zoo_Length(ctx, vm, "a line of text"); n != 14 {
					b.Fatal(n, err)
				}
			}
		}},
	}, nil)
}
