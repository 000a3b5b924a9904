package options

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

func finished(flags string) (*Options, error) {
	o := Default()
	if err := o.Apply(strings.Fields(flags)...); err != nil {
		return nil, err
	}
	return o, o.Finish()
}

func mustFinish(t *testing.T, flags string) *Options {
	t.Helper()
	o, err := finished(flags)
	if err != nil {
		t.Fatalf("%s: %v", flags, err)
	}
	return o
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestEachFlagChangesOnlyItsSetting(t *testing.T) {
	for flags, change := range map[string]func(o *Options){
		"-Xmx1G -Xms16m -Xmn4096k":                      func(o *Options) { o.MaxHeap, o.InitialHeap, o.NurserySize = 1<<30, 16<<20, 4<<20 },
		"-Xmx1g -XX:MaxHeapSize=0x4000000":              func(o *Options) { o.MaxHeap = 64 << 20 },
		"-Xss2m":                                        func(o *Options) { o.StackSize = 2 << 20 },
		"-XX:ThreadStackSize=512":                       func(o *Options) { o.StackSize = 512 << 10 },
		"-XX:MaxMetaspaceSize=256m":                     func(o *Options) { o.MaxMetaspace = 256 << 20 },
		"-XX:ActiveProcessorCount=77":                   func(o *Options) { o.Processors, o.followProcessors = 77, false },
		"-XX:CICompilerCount=4":                         func(o *Options) { o.JIT.Workers = 4 },
		"-XcompilationThreads3":                         func(o *Options) { o.JIT.Workers = 3 },
		"-XX:GCStress=9":                                func(o *Options) { o.GCStress = 9 },
		"-XX:+UseSerialGC -XX:-UseParallelGC":           func(o *Options) { o.GC.Collector = SerialCollector },
		"-XX:+UseParallelGC -XX:-UseParallelGC":         func(*Options) {},
		"-Xgcthreads3 -XX:ConcGCThreads=2":              func(o *Options) { o.GC.ParallelThreads, o.GC.ConcurrentThreads = 3, 2 },
		"-XX:MaxGCPauseMillis=7 -Xsoftmx9m":             func(o *Options) { o.GC.PauseGoal, o.Diagnostics.SoftMaxHeap = 7*time.Millisecond, 9<<20 },
		"-Xdisableexplicitgc":                           func(o *Options) { o.DisableExplicitGC = true },
		"-XX:+ExitOnOutOfMemoryError":                   func(o *Options) { o.ExitOnOutOfMemory = true },
		"--enable-preview -Xcheck:jni -Xrs":             func(o *Options) { o.EnablePreview, o.CheckJNI, o.ReduceSignals = true, true, true },
		"-Xverify:none --finalization=disabled":         func(o *Options) { o.NoVerify, o.Finalization = true, false },
		"-XX:-ShowCodeDetailsInExceptionMessages":       func(o *Options) { o.HelpfulNullMessages = false },
		"-XX:+ShowHiddenFrames":                         func(o *Options) { o.ShowHiddenFrames = true },
		"-XX:MaxJavaStackTraceDepth=0":                  func(o *Options) { o.MaxTraceDepth = math.MaxInt32 },
		"-XX:UpcallExceptions=propagate":                func(o *Options) { o.PropagateUpcallExceptions = true },
		"-Xnojit -Xjit:count=0":                         func(o *Options) { o.JIT.Disabled, o.JIT.Count = true, 0 },
		"-Xjit:verbose,first=3,last=8":                  func(o *Options) { o.JIT.Verbose, o.JIT.First, o.JIT.Last = true, 3, 8 },
		"-Xjit:limit={a.*|b.*,c.*},exclude={a.x}":       func(o *Options) { o.JIT.Limit, o.JIT.Exclude = Patterns{"a.*", "b.*", "c.*"}, Patterns{"a.x"} },
		"-Xint -Xmixed -Xss0 -noverify -Xverify:remote": func(*Options) {},
		"-server -XX:+UseG1GC -Xmso1m -XX:NewRatio=1":   func(*Options) {},
		"-XX:-HeapDumpOnOutOfMemoryError":               func(*Options) {},
	} {
		want := mustFinish(t, "")
		change(want)
		want.VMArguments = strings.Fields(flags)
		expect(t, flags, mustFinish(t, flags), want)
	}
}

func TestHeapSizing(t *testing.T) {
	for flags, megabytes := range map[string]int64{
		"-XX:MaxRAM=8g":   2048,
		"-XX:MaxRAM=400m": 126,
		"-XX:MaxRAM=100m": 50,
		"-XX:MaxRAM=1t":   30 << 10,
		"-Xmx64g -Xms64g": 30 << 10,
		"-XX:MaxRAM=1g -XX:MaxRAMPercentage=75.0":      768,
		"-XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -Xmx9m": 9,
		"-XX:MaxRAM=1g -Xms512m":                       512,
	} {
		o := mustFinish(t, flags)
		expect(t, flags, o.MaxHeap>>20, megabytes)
		again := *o
		expect(t, "second Finish", again.Finish(), nil)
		expect(t, "after a second Finish", &again, o)
	}
}

func TestBadFlagsAreExplained(t *testing.T) {
	for flags, want := range map[string]string{
		"-Xmx12q":                  "-Xmx12q: want a size",
		"-Xmx-1":                   "want a size",
		"-Xmx9999999999t":          "too large",
		"-Xmx0":                    "cannot be empty",
		"-Xmx1k":                   "too small",
		"-Xms64m -Xmx32m":          "larger than the maximum",
		"-Xss1k":                   "from -Xss136k",
		"-XX:ThreadStackSize=9t":   "to -Xss1g",
		"-XX:MaxRAMPercentage=101": "percentage",
		"-Xmx32m -Xsoftmx33m":      "SoftMaxHeapSize must be less than or equal to",
		"-XX:GCStress=-1":          "whole number from 0",
		"-cp":                      "-cp must be followed by <path>",
		"--add-opens -ea":          "--add-opens must be followed by",
		"-Djava.ext.dirs=x":        "not supported: use --class-path",
		"-Djava.endorsed.dirs=x":   "not supported: use --upgrade-module-path",
		"--patch-module x":         "want <module>=<path>",
		"--finalization=off":       `"off" is not one of enabled, disabled`,
		"-Xjit:cuont=1":            "did you mean count?",
		"-Xjit:limit=a":            "in braces",
		"-Xlog:gc=loud":            "is not one of trace",
		"-jar":                     "option of the launcher",
		"-agentlib:=help":          "want the name of a library",
		"--classpath":              "did you mean -classpath?",
		"--add-open=a/b=c":         "did you mean --add-opens?",
		"-xmx1g":                   "did you mean -Xmx<size>?",
		"-XX:-UseG1Gc":             "did you mean -XX:-UseG1GC?",
		"-XX:MaxHeapSzie=1g":       "did you mean -XX:MaxHeapSize=<size>?",
		"-XX:UseSerialGC":          "did you mean -XX:+UseSerialGC?",
		"--no-such-option":         "--help lists the options",
	} {
		if _, err := finished(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", flags, err, want)
		}
	}
	mustFinish(t, "-XX:+NoSuchOption -XX:+IgnoreUnrecognizedVMOptions")
}

func TestLimitsAndOutputsAreNeverSilentlyIgnored(t *testing.T) {
	for _, flags := range []string{
		"-XX:+PrintNMTStatistics", "-XX:+ShowMessageBoxOnError", "-XX:CompressedClassSpaceSize=9m", "-Xmx31g", "-Xmx8m -Xmn8m",
		"-Xlog:exceptions", "-Xlog:gc+jit", "-verbose:jni", "-Djdk.module.addmods.0=x",
		"-Xdump:system", "-Xdump:java:events=gpf", "-Xdump:heap:events=systhrow,filter=java/io/IOException",
	} {
		expect(t, "warnings for "+flags, len(mustFinish(t, flags).Warnings), 1)
	}
}

func TestImpliedProperties(t *testing.T) {
	o := mustFinish(t, "-Da=1 -Db -Da=x=y -cp c -p m --add-modules a --add-modules=b --patch-module m=p:q "+
		"-Xbootclasspath/a:x:y -Xbootclasspath/a:z -XX:MaxDirectMemorySize=1m --enable-native-access=m")
	for key, want := range map[string]string{
		"a": "x=y", "b": "", "java.class.path": "c", "jdk.module.path": "m",
		"jdk.module.addmods.0": "a", "jdk.module.addmods.1": "b", "jdk.module.patch.0": "m=p:q",
		"jdk.boot.class.path.append": "x:y:z", "sun.nio.MaxDirectMemorySize": "1048576", "jdk.module.enable.native.access.0": "m",
	} {
		if got, ok := o.Property(key); !ok || got != want {
			t.Errorf("%s is %q (%t), want %q", key, got, ok, want)
		}
	}
	expect(t, "patches", o.PatchModules, map[string][]string{"m": {"p", "q"}})
	expect(t, "boot class path", o.BootClassPath, []string{"x", "y", "z"})
	expect(t, "arguments", o.VMArguments[2:5], []string{"-Da=x=y", "--module-path=m", "--add-modules=a"})
}

func TestRemovedPathPropertiesMayBeEmpty(t *testing.T) {
	mustFinish(t, `-Djava.ext.dirs= -Djava.endorsed.dirs=""`)
}

func TestAgents(t *testing.T) {
	o := mustFinish(t, "-javaagent:a.jar=b=c -agentlib:d -agentpath:/e.so= -Xrunjdwp:f=g,h")
	expect(t, "agents", o.Agents, []Agent{
		{"instrument", false, "a.jar=b=c", true}, {"d", false, "", false}, {"/e.so", true, "", true}, {"jdwp", false, "f=g,h", true},
	})
	module, _ := o.Property("jdk.module.addmods.0")
	expect(t, "added module", module, "java.instrument")
}

func TestAssertions(t *testing.T) {
	for _, c := range []struct {
		flags, class string
		boot, want   bool
	}{
		{"", "A", false, false},
		{"-ea", "A", false, true},
		{"-ea", "java.lang.String", true, false},
		{"-esa", "java.lang.String", true, true},
		{"-ea:java...", "java/lang/String", true, true},
		{"-ea:...", "A", false, true},
		{"-ea:...", "p.A", false, false},
		{"-ea:p...", "pq.A", false, false},
		{"-da:p.q... -ea:p...", "p.q.r.A", false, false},
		{"-ea:p.A -da:p...", "p.A", false, true},
		{"-ea:p.A -da:p.A", "p.A", false, false},
	} {
		expect(t, c.flags+" on "+c.class, mustFinish(t, c.flags).Assertions.Enabled(c.class, c.boot), c.want)
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "java/lang/String.length()I": true, "java/lang/String.length": true, "*String.*": true, "java/*.l*()I": true,
		"": false, "String.length": false, "*.len": false, "*()J": false, "*length*length*": false,
	} {
		expect(t, pattern, Patterns{pattern}.Match("java/lang/String.length()I"), want)
	}
	expect(t, "no patterns", Patterns(nil).Match("A.b()V"), false)
}

func TestCompilerWorkersFollowTheProcessors(t *testing.T) {
	for processors, want := range map[int]int{1: 1, 3: 1, 4: 2, 7: 2, 8: 3, 64: 6} {
		o := Options{Processors: processors}
		if got := o.CompilerWorkers(); got != want {
			t.Errorf("%d processors get %d workers, want %d", processors, got, want)
		}
		if o.JIT.Workers = 5; o.CompilerWorkers() != 5 {
			t.Errorf("%d processors override the option", processors)
		}
	}
}
