package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

func TestCallbacksThatShareAMethodHaveTheirOwnRuns(t *testing.T) {
	include := filepath.Join(jdktest.Home(t).Dir, "include")
	library := gatetest.Compile(t, "testdata/program.c", "-I"+include, "-I"+filepath.Join(include, "linux"))
	classes := jdktest.Compile(t, "testdata/Program.java", "testdata/Callbacks.java")
	var got []string
	for _, run := range load(t, report.StatusPassed, "", "--", "--enable-native-access=ALL-UNNAMED", "-cp", classes, "Callbacks", library).Runs {
		got = append(got, run.Via+" "+run.Workload)
		if run.Calls != 600 {
			t.Errorf("%s has %d calls, want those of two rounds", run.Workload, run.Calls)
		}
	}
	want := []string{
		"ffm Callbacks.first", "jni Callbacks.first",
		"ffm Callbacks.second", "jni Callbacks.second",
		"ffm Callbacks$Left.accept", "jni Callbacks$Left.accept",
		"ffm Callbacks$Right.accept", "jni Callbacks$Right.accept",
		"ffm Callbacks.overloaded(int)", "jni Callbacks$Logged.accept > Callbacks$Left.accept",
		"ffm Callbacks.overloaded(long)", "jni Callbacks$Logged.accept > Callbacks$Right.accept",
		"ffm Callbacks.dispatch", "jni Callbacks$Logged.accept > Callbacks.first",
		"ffm Callbacks.dispatch #2", "jni Callbacks$Logged.accept > Callbacks.second",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
