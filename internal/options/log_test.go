package options

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/logging"
)

func TestLogDestinations(t *testing.T) {
	decorations := regexp.MustCompile(`\[.*\] |\n`)
	// Each log writes its own letter: actors, load, init, gc, bytecodes, and gc+age at trace.
	for flags, want := range map[string][3]string{ // stdout, stderr, the file
		"":                                      {"", "", ""},
		"-Xlog":                                 {"alig", "", ""},
		"-verbose -verbose:gc -Xlog:gc":         {"lg", "", ""},
		"-Xlog:class*,bytecodes:stderr":         {"", "lib", ""},
		"-Xlog:all,load+class=off":              {"aig", "", ""},
		"-Xlog -Xlog:disable -Xlog:all=warning": {"", "", ""},
		"-Xlog:gc -Xloggc:a:b.log":              {"g", "", "g"},
		"-Xlog:gc* -Xlog:AGE*=Trace:#1":         {"g", "t", ""},
		"-Xlog:async -Xlog:gc -XX:-PrintGC -Xlog:gc:stderr":            {"g", "g", ""},
		"-XX:+PrintGC -XX:-PrintGCDetails":                             {"g", "", ""},
		"-Xloggc:a:b.log -XX:+PrintGCDetails":                          {"", "", "g"},
		`-Xlog:actors:"a:b.log" -Xlog:gc*=debug:file="a:b.log":uptime`: {"", "", "ag"},
	} {
		t.Chdir(t.TempDir())
		var stdout, stderr bytes.Buffer
		log, err := mustFinish(t, flags).Log.Open(&stdout, &stderr)
		if err != nil {
			t.Fatal(err)
		}
		for i, topic := range []logging.Topic{logging.Actors, logging.ClassLoad, logging.ClassInit, logging.GC, logging.Bytecodes} {
			log.Printf(topic, logging.Info, "%c", "aligb"[i])
		}
		log.Printf(logging.GCAge, logging.Trace, "t")
		expect(t, "Close", log.Close(), nil)
		file, _ := os.ReadFile("a:b.log")
		got := [3]string{stdout.String(), stderr.String(), string(file)}
		for i := range got {
			got[i] = decorations.ReplaceAllString(got[i], "")
		}
		expect(t, flags, got, want)
	}

	_, err := mustFinish(t, "-Xloggc:"+filepath.Join("absent", "gc.log")).Log.Open(io.Discard, io.Discard)
	expect(t, "an unwritable log fails", err != nil, true)
}

func TestServersLogFlagsGiveNoWarning(t *testing.T) {
	for _, flags := range []string{
		"-Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M",
		"-Xlog:gc=info,heap*=trace,age*=debug,safepoint=info,promotion*=trace:file=gc.log:time,uptime,pid,tid,level:filecount=10,filesize=10485760",
		"-Xlog:disable -Xlog:all=warning:stderr:utctime,level,tags -Xlog:gc*,gc+age=trace,safepoint:file=gc.log:utctime,level,pid,tags:filecount=32,filesize=64m",
		"-Xlog:cds=off,aot*=error,jni+resolve=off -Xlog:async:stall -Xlog:gc:::foldmultilines=true",
	} {
		expect(t, flags, len(mustFinish(t, flags).Warnings), 0)
	}
}

func TestBadLogFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"-Xlog:safepiont":            "did you mean safepoint?",
		"-Xlog:gc+gc":                "is repeated",
		"-Xlog:gc::utctme":           "did you mean utctime?",
		"-Xlog:gc:fiel=a":            "did you mean file?",
		"-Xlog:gc:file=":             "has no name",
		`-Xlog:gc:"a"b`:              "the whole name",
		"-Xlog:gc:a::filecount=1001": "from 0 to 1000",
		"-Xlog:gc:a::filesize=big":   "want a size",
		"-Xlog:gc:a::filesise=1m":    "did you mean filesize?",
		"-Xlog:gc:::filecount=2":     "only for a file",
		"-Xlog:async:wait":           "drop, stall",
	} {
		if _, err := finished(flag); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", flag, err, want)
		}
	}
}
