package jdktest

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCompileNamesEachFileAfterItsType(t *testing.T) {
	classes := Compile(t,
		"package p; /* public class Not {} */ class Helper { char c = '{'; } public final class A extends Helper {}",
		"class B extends Object { public static class Inner { p.A a; } }",
		"public @interface C {}")
	for _, name := range []string{"p/A", "p/Helper", "B$Inner", "C"} {
		if _, err := os.Stat(filepath.Join(classes, name+".class")); err != nil {
			t.Error(err)
		}
	}
}
