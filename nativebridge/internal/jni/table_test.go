package jni

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

func TestTableFollowsHeader(t *testing.T) {
	header, err := os.ReadFile(filepath.Join(jdktest.Home(t).Dir, "include", "jni.h"))
	if err != nil {
		t.Fatal(err)
	}
	_, members, _ := strings.Cut(string(header), "\nstruct JNINativeInterface_ {")
	members, _, _ = strings.Cut(members, "\n};")
	var want, got []string
	for _, match := range regexp.MustCompile(`\*reserved\d|JNICALL *\* *(\w+)`).FindAllStringSubmatch(members, -1) {
		want = append(want, match[1])
	}
	for _, fn := range envFunctions() {
		got = append(got, fn.name)
	}
	if !slices.Equal(got, want) || len(got) != envSlots {
		t.Errorf("the table has\n%q\nand jni.h has\n%q", got, want)
	}
}

func TestSymbols(t *testing.T) {
	for _, c := range []struct {
		class, name, descriptor string
		want                    []string
	}{
		{"p/A", "f", "()V", []string{"Java_p_A_f", "Java_p_A_f__"}},
		{"p/A$B", "f_é", "([ILp/C;)[I", []string{"Java_p_A_00024B_f_1_000e9", "Java_p_A_00024B_f_1_000e9___3ILp_C_2"}},
		// Java_p_1A_f is the name of p_A.f.
		{"p/1A", "f", "()V", nil},
		{"A", "f", "(Lp/2B;)V", []string{"Java_A_f"}},
	} {
		if got := SymbolsOf(c.class, c.name, c.descriptor); !slices.Equal(got, c.want) {
			t.Errorf("%s.%s%s is %q, want %q", c.class, c.name, c.descriptor, got, c.want)
		}
	}
}
