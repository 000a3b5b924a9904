package options

import (
	"slices"
	"strings"
	"testing"

	"github.com/troupe-vm/troupe/internal/options/hotspot"
)

func settingOf(t *testing.T, o *Options, name string) string {
	t.Helper()
	for _, s := range o.Settings(Sizes{InitialHeap: o.InitialHeap}) {
		if s.Name == name {
			return s.Value + " by " + s.Origin.String()
		}
	}
	return "absent"
}

func TestEveryHotSpotFlagIsKnown(t *testing.T) {
	table := newTable()
	for f := range hotspot.All() {
		word := Setting{Flag: f, Value: f.Default}.String()
		if row := table.lookup(word); row.flag != nil {
			if row.name != f.Name && strings.Trim(row.name[len("-XX:"):], "=") != f.Name || (row.form == toggle) != (f.Type == hotspot.Bool) {
				t.Errorf("%s is taken by the row %q", word, row.flag.syntax)
			}
		} else if warnings := mustFinish(t, word).Warnings; len(warnings) > 0 {
			t.Errorf("a default gets a warning: %s", warnings)
		}
	}
}

func TestEveryUnmetPromiseNamesAFlag(t *testing.T) {
	flags, table := slices.Collect(hotspot.All()), newTable()
	for _, p := range unmetPromises() {
		for _, pattern := range strings.Fields(p.names) {
			if !slices.ContainsFunc(flags, func(f hotspot.Flag) bool {
				return glob(pattern, f.Name) && table.lookup(Setting{Flag: f, Value: f.Default}.String()).flag == nil
			}) {
				t.Errorf("%s matches none of HotSpot's flags that have no row", pattern)
			}
		}
	}
}

func TestTuningIsSilentAndPromisesAreNot(t *testing.T) {
	for flags, warnings := range map[string]int{
		"-XX:+TrustFinalNonStaticFields -XX:G1HeapRegionSize=32M -XX:PerMethodRecompilationCutoff=-1 -XX:CompileThresholdScaling=.5": 0,
		"-XX:-PrintAssembly -XX:+MaxFDLimit -XX:AbortVMOnException= -XX:CompressedClassSpaceSize=1g -XX:SelfDestructTimer=0":         0,
		"-XX:+PrintAssembly -XX:-MaxFDLimit -XX:AbortVMOnException=E -XX:CompressedClassSpaceSize=2g -XX:SelfDestructTimer=1":        5,
		"-XX:+UseSharedSpaces -XX:PerfDataSamplingInterval=500":                                                                      2,
		"-XX:+PrintAssembly -XX:-PrintWarnings -Xmx31g":                                                                              0,
	} {
		expect(t, "warnings for "+flags, len(mustFinish(t, flags).Warnings), warnings)
	}
}

func TestStockFlagsOfServers(t *testing.T) {
	for server, flags := range map[string]string{
		"Cassandra": "-ea -da:net.openhft... -XX:+UseThreadPriorities -XX:+HeapDumpOnOutOfMemoryError -Xss256k -XX:+AlwaysPreTouch -XX:+UseTLAB -XX:+ResizeTLAB " +
			"-XX:+UseNUMA -XX:+PerfDisableSharedMem -XX:+UseZGC -XX:-UseCompressedOops -XX:+UseCondCardMark -XX:StringTableSize=1000003 -XX:G1NewSizePercent=50 -Xlog:async",
		"Elasticsearch": "-XX:+UseG1GC -XX:+ExitOnOutOfMemoryError -XX:-OmitStackTraceInFastThrow -XX:G1HeapRegionSize=4m -XX:InitiatingHeapOccupancyPercent=30 " +
			"-XX:G1ReservePercent=15 -XX:MaxDirectMemorySize=536870912 -XX:CompileCommand=dontinline,java/lang/invoke/MethodHandle.setAsTypeCache",
		"Kafka":  "-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15",
		"Neo4j":  "-XX:+UnlockExperimentalVMOptions -XX:+TrustFinalNonStaticFields -XX:+DisableExplicitGC -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
		"Paketo": "-XX:+ExitOnOutOfMemoryError -XX:ActiveProcessorCount=2 -XX:MaxDirectMemorySize=10M -Xmx441210K -XX:MaxMetaspaceSize=95365K -XX:ReservedCodeCacheSize=240M -Xss1M",
		"Trino": "-XX:InitialRAMPercentage=80 -XX:MaxRAMPercentage=80 -XX:G1HeapRegionSize=32M -XX:PerMethodRecompilationCutoff=10000 " +
			"-XX:PerBytecodeRecompilationCutoff=10000 -XX:+EnableDynamicAgentLoading -XX:G1NumCollectionsKeepPinned=10000000",
	} {
		expect(t, "warnings for "+server, mustFinish(t, flags).Warnings, nil)
	}
}

func TestHotSpotFlagsAreChecked(t *testing.T) {
	for flags, want := range map[string]string{
		"-XX:+NewRatio":                 "write -XX:NewRatio=<value>",
		"-XX:NewRatio":                  "write -XX:NewRatio=<value>",
		"-XX:UseTLAB":                   "Missing +/- setting for VM option 'UseTLAB'",
		"-XX:-NewRatio=1":               "Unexpected +/- setting in VM option 'NewRatio=1'",
		"-XX:+Absent":                   "Unrecognized VM option 'Absent'",
		"-XX:+MaxHeapSize":              "write -XX:MaxHeapSize=<value>",
		"-XX:UseTLAB=false":             "did you mean -XX:-UseTLAB?",
		"-XX:+UsePerfData=1":            "did you mean -XX:+UsePerfData?",
		"-XX:NewRatio=two":              "Improperly specified VM option 'NewRatio=two': want a whole number",
		"-XX:AutoBoxCacheMax=many":      "want a whole number",
		"-XX:G1ReservePercent=51":       "from 0 to 50",
		"-XX:G1HeapRegonSize=1m":        "did you mean -XX:G1HeapRegionSize=<value>?",
		"-XX:+TrustFinalNonStaticField": "did you mean -XX:+TrustFinalNonStaticFields?",
	} {
		if _, err := finished(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", flags, err, want)
		}
	}
}

func TestSettings(t *testing.T) {
	for _, c := range [][3]string{
		{"", "UseCompactObjectHeaders", "true by ergonomic"},
		{"-XX:-UseCompressedOops", "UseCompressedOops", "true by command line, ergonomic"},
		{"-XX:+UseG1GC", "UseG1GC", "false by command line, ergonomic"},
		{"", "NewRatio", "2 by default"},
		{"-XX:NewRatio=4 -XX:NewRatio=0x10", "NewRatio", "16 by command line"},
		{"-XX:+PrintAssembly -XX:+UnlockDiagnosticVMOptions", "PrintAssembly", "false by default"},
		{"", "PrintAssembly", "absent"},
		{"-XX:+DebugNonSafepoints", "DebugNonSafepoints", "true by command line"},
		{"-Xmx1g", "MaxHeapSize", "1073741824 by command line"},
		{"-XX:MaxRAM=1g", "MaxHeapSize", "268435456 by ergonomic"},
		{"-XX:MaxRAM=8g -XX:ErgoHeapSizeLimit=1g", "MaxHeapSize", "1073741824 by ergonomic"},
		{"-Xms8m", "MinHeapSize", "8388608 by command line"},
		{"-Xss2m", "ThreadStackSize", "2048 by command line"},
		{"-Xint", "UseCompiler", "false by command line"},
		{"-XX:-UseCompiler", "UseCompiler", "false by command line"},
		{"-XX:-BytecodeVerificationRemote", "BytecodeVerificationRemote", "false by command line"},
		{"-XX:+BytecodeVerificationLocal", "BytecodeVerificationLocal", "true by command line"},
		{"-XX:-CreateMinidumpOnCrash", "CreateCoredumpOnCrash", "false by command line"},
		{"-XX:MaxJavaStackTraceDepth=2k", "MaxJavaStackTraceDepth", "2048 by command line"},
		{"-XX:CompileOnly=a.b -XX:CompileOnly=c.d", "CompileOnly", "a.b\nc.d by command line"},
		{"-XX:CompileOnly=a.b -XX:CompileOnly:=c.d -XX:CompileOnly=e.f", "CompileOnly", "c.d\ne.f by command line"},
	} {
		expect(t, c[1]+" under "+c[0], settingOf(t, mustFinish(t, c[0]), c[1]), c[2])
	}
	expect(t, "adding and deleting methods", mustFinish(t, "-XX:+AllowRedefinitionToAddDeleteMethods").AddDeleteMethods, true)
	for name := range Default().trueValues(Sizes{}) {
		if _, exists := hotspot.Lookup(name); !exists {
			t.Errorf("%s has a value, but is no flag", name)
		}
	}
}

func TestOptionsFiles(t *testing.T) {
	inDirWith(t, map[string]string{
		"é dir/vm options": "\ufeff-Xmx64m\r\n\r\n  -Da='x y' \"-Db=#1\"\t-Dc=file -XX:Flags=settings\r\n",
		"settings":         "# all else overrides these\r\n+UseTLAB NewRatio=5 # five\r\nMaxHeapSize=32m\r\nHeapDumpPath=\"a #b\"",
		"j9":               "# comment\r\n-Dd=one\\\r\ntwo\r\n-Xss2m\r\n",
		"nested":           "-XX:VMOptionsFile=nested",
		"nested settings":  "Flags=settings",
		"open quote":       "-Da='",
		"launches":         "-jar",
		"misspelt":         "-Xmz1g",
	})
	l, err := ParseCommandLine([]string{"-Dc=before", "-XX:VMOptionsFile=é dir/vm options", "-Xoptionsfile=j9", "-Db=after", "Main"},
		func(name string) string { return map[string]string{"JAVA_TOOL_OPTIONS": "-XX:SurvivorRatio=3"}[name] })
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "arguments", l.Options.VMArguments, []string{"-XX:+UseTLAB", "-XX:NewRatio=5", "-XX:MaxHeapSize=32m", "-XX:HeapDumpPath=a #b", "-XX:SurvivorRatio=3",
		"-Dc=before", "-Xmx64m", "-Da=x y", "-Db=#1", "-Dc=file", "-Dd=onetwo", "-Xss2m", "-Db=after"})
	for name, want := range map[string]string{"MaxHeapSize": "67108864 by command line", "NewRatio": "5 by config file", "SurvivorRatio": "3 by environment"} {
		expect(t, name, settingOf(t, l.Options, name), want)
	}
	for flag, want := range map[string]string{
		"-XX:VMOptionsFile=nested": "cannot name another", "-XX:Flags=nested settings": "cannot name another",
		"-XX:VMOptionsFile=open quote": "open quote: a quote is not closed", "-XX:VMOptionsFile=launches": "option of the launcher",
		"-XX:VMOptionsFile=misspelt": "Unrecognized option: -Xmz1g", "-XX:VMOptionsFile=absent": "no such file", "-XX:Flags=/dev/zero": "larger than 16 MiB",
	} {
		if err := Default().Apply(flag); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", flag, err, want)
		}
	}
}
