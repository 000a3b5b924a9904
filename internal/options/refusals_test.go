package options

import (
	"errors"
	"strings"
	"testing"
)

func TestRefusalsHaveJavasWords(t *testing.T) {
	inDirWith(t, map[string]string{"empty": "", "nested": "-XX:VMOptionsFile=empty", "quote": "'"})
	for line, want := range map[string]string{
		"--finalization=off":                              "Invalid finalization value 'off': ",
		"-XX:NativeMemoryTracking=on":                     "Syntax error, expecting",
		"-XX:VMOptionsFile=absent":                        "Could not open options file 'absent'",
		"-XX:VMOptionsFile=nested":                        "may not refer to",
		"-XX:VMOptionsFile=quote":                         "Unmatched quote in",
		"-XX:VMOptionsFile=empty -XX:VMOptionsFile=empty": "already specified",
		"-Xss8k":                      "at least 136k\n",
		"-XX:CompileCommand=omit,A.b": "'omit'\nLine: 'omit,A.b'\n",
		"--patch-module=java.base=a --patch-module=java.base=b": "java.base more than once",
		"-Dsun.boot.library.path=" + strings.Repeat("x", 4090):  "maximum path length",
	} {
		_, err := env{}.parse(line)
		if refusal, ok := errors.AsType[VMFlagsError](err); !ok || !strings.Contains(refusal.Notice+refusal.Error(), want) {
			t.Errorf("%.60s: error %v, want %q", line, err, want)
		}
	}
}

func TestIgnoredFilesGetAWarning(t *testing.T) {
	inDirWith(t, map[string]string{".hotspotrc": "", ".hotspot_compiler": ""})
	for line, want := range map[string]int{"": 2, "-XX:Flags=.hotspotrc": 1, "-XX:CompileCommandFile=.hotspot_compiler": 1, "-XX:-PrintWarnings": 0} {
		expect(t, line, len(env{}.mustParse(t, line).Warnings), want)
	}
}

func TestUsageNamesTheCommand(t *testing.T) {
	text := HelpNoProgram.Text(JavaCommand)
	expect(t, text, strings.HasPrefix(text, "Usage: java ") && !strings.Contains(text, "troupe"), true)
}

func TestChangesKeepRangesAndConstraints(t *testing.T) {
	o := mustFinish(t, "-Xmx64m -Xminf0.25 -Xmaxf.5")
	expect(t, "-Xminf", settingOf(t, o, "MinHeapFreeRatio"), "25 by command line")
	all := o.Settings(Sizes{})
	for _, c := range [][3]string{
		{"MinHeapFreeRatio", "-3", "range [0...100]"}, {"MaxHeapFreeRatio", "200", "range [0...100]"},
		{"MinHeapFreeRatio", "51", "constraint"}, {"MaxHeapFreeRatio", "24", "constraint"}, {"SoftMaxHeapSize", "99999999", "constraint"},
	} {
		for _, s := range all {
			if s.Name != c[0] {
				continue
			}
			if _, err := new(Manageable).Change(s, c[1], ByAttach, all); err == nil || !strings.Contains(err.Error(), c[2]) {
				t.Errorf("%q: error %v", c, err)
			}
		}
	}
}
