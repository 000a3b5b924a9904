package options

import "strings"

// These rows of the table are HotSpot's and OpenJ9's flags that Troupe knows
// but does not honour. They let existing scripts run, or say why they cannot.

func foreign(help string, spellings ...string) flag {
	return flag{syntax: strings.Join(spellings, ", "), help: help}
}

func acceptedFlags() []flag {
	return []flag{
		foreign("there is one VM, with nothing locked away",
			"-server", "-client", "-Xdebug", "-Xnoagent", "--illegal-access=<action>",
			"-XX:±UnlockDiagnosticVMOptions", "-XX:±UnlockExperimentalVMOptions", "-XX:±PrintWarnings",
			"-XX:±AlwaysActAsServerClassMachine", "-XX:±NeverActAsServerClassMachine"),
		foreign("there is one collector",
			"-XX:±UseSerialGC", "-XX:±UseParallelGC", "-XX:±UseG1GC", "-XX:±UseZGC", "-XX:±ZGenerational",
			"-XX:±UseShenandoahGC", "-XX:ShenandoahGCMode=<mode>", "-XX:ShenandoahGCHeuristics=<name>", "-Xgcpolicy:<name>"),
		foreign("the collector paces itself",
			"-XX:MaxGCPauseMillis=<n>", "-XX:GCTimeRatio=<n>", "-XX:ParallelGCThreads=<n>", "-XX:ConcGCThreads=<n>",
			"-XX:±UseDynamicNumberOfGCThreads", "-XX:InitiatingHeapOccupancyPercent=<n>", "-XX:±ParallelRefProcEnabled",
			"-XX:±ExplicitGCInvokesConcurrent", "-XX:±UseGCOverheadLimit", "-XX:SoftRefLRUPolicyMSPerMB=<n>",
			"-XX:G1<setting>", "-Xgcthreads<n>", "-Xgc:<settings>", "-Xcompactgc", "-Xnocompactgc", "-Xenableexplicitgc",
			"-Xclassgc", "-Xnoclassgc", "-XX:±ClassUnloading", "-XX:±IdleTuningGcOnIdle", "-XX:±IdleTuningCompactOnIdle",
			"-XX:GCPauseIntervalMillis=<n>", "-XX:GCTimeLimit=<n>", "-XX:GCHeapFreeLimit=<n>", "-XX:±ClassUnloadingWithConcurrentMark",
			"-XX:ZCollectionInterval=<n>", "-XX:ZAllocationSpikeTolerance=<n>", "-XX:±ZUncommit", "-XX:ZUncommitDelay=<n>"),
		foreign("the collector divides the heap itself",
			"-XX:NewRatio=<n>", "-XX:SurvivorRatio=<n>", "-XX:TargetSurvivorRatio=<n>", "-XX:MaxTenuringThreshold=<n>",
			"-XX:MinHeapSize=<size>", "-XX:MinHeapFreeRatio=<n>", "-XX:MaxHeapFreeRatio=<n>", "-XX:±UseAdaptiveSizePolicy",
			"-XX:AdaptiveSizePolicyWeight=<n>", "-XX:±UseTLAB", "-XX:±ResizeTLAB", "-XX:TLABSize=<size>", "-XX:MetaspaceSize=<size>",
			"-Xmos<size>", "-Xminf<ratio>", "-Xmaxf<ratio>", "-Xmine<size>", "-Xmaxe<size>",
			"-XX:InitialTenuringThreshold=<n>", "-XX:PretenureSizeThreshold=<size>", "-XX:±ShrinkHeapInSteps",
			"-XX:MinMetaspaceFreeRatio=<n>", "-XX:MaxMetaspaceFreeRatio=<n>", "-XX:TrimNativeHeapInterval=<n>"),
		foreign("the layout of objects and pages is fixed",
			"-XX:±UseCompressedOops", "-XX:±UseCompressedClassPointers", "-XX:±UseCompactObjectHeaders", "-XX:±CompactStrings",
			"-XX:±UseStringDeduplication", "-XX:StringTableSize=<n>", "-XX:±AlwaysPreTouch", "-XX:±UseLargePages",
			"-XX:±UseTransparentHugePages", "-XX:LargePageSizeInBytes=<size>", "-XX:±UseNUMA",
			"-Xcompressedrefs", "-Xnocompressedrefs", "-Xlp[:<settings>]", "-Xiss<size>", "-Xssi<size>", "-Xmso<size>",
			"-XX:ObjectAlignmentInBytes=<n>", "-XX:StringDeduplicationAgeThreshold=<n>",
			"-XX:VMThreadStackSize=<n>", "-XX:CompilerThreadStackSize=<n>", "-XX:StackShadowPages=<n>"),
		foreign("these tune other compilers",
			"-XX:±TieredCompilation", "-XX:CompileThreshold=<n>", "-XX:CICompilerCount=<n>", "-XX:±BackgroundCompilation", "-Xbatch",
			"-XX:CompileCommand=<command>", "-XX:InitialCodeCacheSize=<size>", "-XX:±UseCodeCacheFlushing", "-XX:±SegmentedCodeCache",
			"-XX:MaxInlineLevel=<n>", "-XX:MaxInlineSize=<n>", "-XX:FreqInlineSize=<n>", "-XX:±DoEscapeAnalysis",
			"-XX:±OptimizeStringConcat", "-XX:±UseSuperWord", "-XX:UseAVX=<n>", "-XX:±UseCountedLoopSafepoints",
			"-XX:±DebugNonSafepoints", "-XX:±PreserveFramePointer", "-Xquickstart", "-Xtune:<goal>", "-Xcodecache<size>",
			"-XX:CompileThresholdScaling=<n>", "-XX:Tier0<setting>", "-XX:Tier3<setting>", "-XX:Tier4<setting>", "-XX:±DontCompileHugeMethods",
			"-XX:±Inline", "-XX:InlineSmallCode=<n>", "-XX:MaxTrivialSize=<n>", "-XX:TypeProfileWidth=<n>", "-XX:LoopUnrollLimit=<n>",
			"-XX:MaxNodeLimit=<n>", "-XX:NodeLimitFudgeFactor=<n>", "-XX:AllocatePrefetch<setting>", "-XX:±UseCondCardMark", "-XX:±UseFMA", "-XX:±UseAES"),
		foreign("the system schedules all threads alike", "-XX:±UseThreadPriorities", "-XX:ThreadPriorityPolicy=<n>"),
		foreign("exceptions always have their stack traces", "-XX:±OmitStackTraceInFastThrow", "-XX:±StackTraceInThrowable"),
		foreign("the shared class cache fills itself, and is always checked",
			"-XX:SharedArchiveFile=<path>", "-XX:AOTCache=<path>", "-XX:±VerifySharedSpaces", "-Xaot[:<settings>]"),
	}
}

func warnedFlags() []flag {
	return []flag{
		foreign("Troupe has no such limit",
			"-XX:CompressedClassSpaceSize=<size>",
			"-XX:SoftMaxHeapSize=<size>", "-Xsoftmx<size>", "-Xmox<size>", "-XX:MaxRAMFraction=<n>",
			"-XX:NonNMethodCodeHeapSize=<size>", "-XX:ProfiledCodeHeapSize=<size>", "-XX:NonProfiledCodeHeapSize=<size>"),
		foreign("Troupe writes no such dump",
			"-XX:±HeapDumpBeforeFullGC", "-XX:±HeapDumpAfterFullGC", "-XX:±ExtensiveErrorReports"),
		foreign("the only action on failure is -XX:+ExitOnOutOfMemoryError",
			"-XX:OnOutOfMemoryError=<command>", "-XX:OnError=<command>", "-XX:±CrashOnOutOfMemoryError",
			"-XX:±ShowMessageBoxOnError"),
		foreign("Troupe writes no such report",
			"-XX:±PrintFlagsFinal", "-XX:±PrintCommandLineFlags", "-XX:±PrintVMOptions", "-XX:NativeMemoryTracking=<level>",
			"-XX:±LogVMOutput", "-XX:LogFile=<path>", "-XX:±LogCompilation", "-Xtrace[:<settings>]",
			"-XX:±SafepointTimeout", "-XX:SafepointTimeoutDelay=<n>"),
		foreign("Flight Recorder is not available",
			"-XX:±FlightRecorder", "-XX:StartFlightRecording<settings>", "-XX:FlightRecorderOptions<settings>"),
		foreign("Troupe writes no class archive",
			"-XX:ArchiveClassesAtExit=<path>", "-XX:±AutoCreateSharedArchive", "-XX:AOTCacheOutput=<path>", "-XX:DumpLoadedClassList=<path>"),
		foreign("the collector always frees memory", "-XX:±UseEpsilonGC"),
		foreign("Troupe shows no splash screen", "-splash:<image>"),
	}
}

func refusedFlags() []flag {
	return []flag{
		foreign("use -Xbootclasspath/a or --patch-module", "-Xbootclasspath:<path>", "-Xbootclasspath/p:<path>"),
		foreign("put the options in an @argfile", "-XX:Flags=<path>", "-XX:VMOptionsFile=<path>", "-Xoptionsfile=<path>"),
		foreign("Troupe does not use HotSpot's class archives", "-Xshare:dump"),
	}
}
