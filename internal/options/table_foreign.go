package options

import "strings"

// These rows of the table are HotSpot's and OpenJ9's flags that Troupe knows
// but does not honour. They let existing scripts run, or say why they cannot.
// HotSpot's -XX flags need no row here: see hotspotflags.go.

func foreign(help string, spellings ...string) flag {
	return flag{syntax: strings.Join(spellings, ", "), help: help}
}

func acceptedFlags() []flag {
	return []flag{
		foreign("there is one VM", "-server", "-client", "-Xdebug", "-Xnoagent", "--illegal-access=<action>"),
		foreign("there is one collector, which paces itself",
			"-XX:±ZGenerational", "-Xgcpolicy:<name>", "-Xgc:<settings>", "-Xcompactgc", "-Xnocompactgc", "-Xenableexplicitgc",
			"-XX:±IdleTuningGcOnIdle", "-XX:±IdleTuningCompactOnIdle"),
		foreign("the collector divides the heap itself", "-Xmos<size>", "-Xminf<ratio>", "-Xmaxf<ratio>", "-Xmine<size>", "-Xmaxe<size>"),
		foreign("the layout of objects and pages is fixed",
			"-Xcompressedrefs", "-Xnocompressedrefs", "-Xlp[:<settings>]", "-Xiss<size>", "-Xssi<size>", "-Xmso<size>"),
		foreign("these tune other compilers", "-Xbatch", "-Xquickstart", "-Xtune:<goal>", "-Xcodecache<size>"),
		foreign("the shared class cache fills itself", "-Xaot[:<settings>]"),
	}
}

func warnedFlags() []flag {
	return []flag{
		foreign("Troupe has no such limit", "-Xmox<size>", "-XX:MaxRAMFraction=<n>"),
		foreign("Troupe writes no such report",
			"-XX:±LogVMOutput", "-XX:LogFile=<path>", "-Xtrace[:<settings>]"),
		foreign("Flight Recorder is not available", "-XX:±FlightRecorder", "-XX:StartFlightRecording<settings>", "-XX:FlightRecorderOptions<settings>"),
		foreign("HotSpot no longer obeys it either",
			"-XX:±UseSharedSpaces", "-XX:±RequireSharedSpaces", "-XX:±DumpSharedSpaces", "-XX:±DynamicDumpSharedSpaces", "-XX:±UseLinuxPosixThreadCPUClocks",
			"-XX:PerfDataSamplingInterval=<n>", "-XX:MetaspaceReclaimPolicy=<name>", "-XX:ZMarkStackSpaceLimit=<size>"),
		foreign("Troupe shows no splash screen", "-splash:<image>"),
	}
}

func refusedFlags() []flag {
	return []flag{
		foreign("use -Xbootclasspath/a or --patch-module", "-Xbootclasspath:<path>", "-Xbootclasspath/p:<path>"),
	}
}
