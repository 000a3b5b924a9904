package options

import (
	"slices"
	"strconv"
)

// sections is the table of flags. It is built on each call, in microseconds,
// so that a host that never starts a VM pays nothing for it.
func sections() []section { return append([]section{programSection()}, otherSections()...) }

func programSection() section { return section{"What to run", HelpStandard, honoured, programFlags()} }

func otherSections() []section {
	return []section{
		{"Modules", HelpStandard, honoured, moduleFlags()},
		{"Assertions", HelpStandard, honoured, assertionFlags()},
		{"Agents", HelpStandard, honoured, agentFlags()},
		{"Information", HelpStandard, honoured, informationFlags()},
		{"Memory and processors", HelpExtra, honoured, resourceFlags()},
		{"Compiler", HelpExtra, honoured, compilerFlags()},
		{"Shared class cache", HelpExtra, honoured, sharedCacheFlags()},
		{"JIT server", HelpExtra, honoured, jitServerFlags()},
		{"Behaviour", HelpExtra, honoured, behaviourFlags()},
		{"Logs and checks", HelpExtra, honoured, diagnosticFlags()},
		{"Profiles and crashes", HelpExtra, honoured, probeFlags()},
		{"Tools and dumps", HelpExtra, honoured, toolFlags()},
		{"Files and reports of options", HelpExtra, honoured, append(fileFlags(), flagReportFlags()...)},
		{"Accepted without effect", HelpNone, accepted, acceptedFlags()},
		{"Accepted with a warning", HelpNone, warned, warnedFlags()},
		{"Refused", HelpNone, refused, refusedFlags()},
	}
}

func vmFlag(syntax, help string, set setter) flag {
	return flag{syntax: syntax, help: help, set: set}
}

func launcherFlag(syntax, help string, action func(c *commandLine, value string)) flag {
	return flag{syntax: syntax, help: help, launch: func(c *commandLine, value string) error {
		action(c, value)
		return nil
	}}
}

func programFlags() []flag {
	return []flag{
		vmFlag("-cp <path>, -classpath <path>, --class-path <path>",
			"directories and jars to load classes from, separated by colons; dir/* is every jar in dir. The default is CLASSPATH, or else the current directory",
			(*Options).setClassPath),
		{syntax: "-jar", help: "run the jar that is named after the options, as its manifest says",
			launch: func(c *commandLine, _ string) error { return c.setMode(ModeJar) }},
		{syntax: "-m <module>[/<class>], --module <module>[/<class>]", help: "run a module's main class",
			launch: func(c *commandLine, what string) error {
				c.What, c.ended = what, true
				return c.setMode(ModeModule)
			}},
		{syntax: "--source <release>", help: "compile and run a source file of any name, as that Java release",
			launch: func(c *commandLine, release string) error {
				c.pass("-Djdk.internal.javac.source=" + release)
				return c.setMode(ModeSource)
			}},
		vmFlag("-D<name>=<value>", "set a system property", (*Options).defineFromFlag),
		vmFlag("--enable-preview", "allow classes that use Java 25's preview features",
			switchOf(func(o *Options) *bool { return &o.EnablePreview })),
		launcherFlag("--dry-run", "load the main class, but do not run it",
			func(c *commandLine, _ string) { c.DryRun = true }),
		launcherFlag("--disable-@files", "expand no more argument files",
			func(c *commandLine, _ string) { c.words.noFiles = true }),
	}
}

func moduleFlags() []flag {
	return []flag{
		vmFlag("-p <path>, --module-path <path>", "modules, and directories of them, separated by colons", property("jdk.module.path")),
		vmFlag("--upgrade-module-path <path>", "modules that replace the JDK's upgradeable ones", property("jdk.module.upgrade.path")),
		vmFlag("--add-modules <modules>", "resolve these too: names, ALL-DEFAULT, ALL-SYSTEM or ALL-MODULE-PATH", numbered("jdk.module.addmods")),
		vmFlag("--limit-modules <modules>", "see only these modules and what they require", property("jdk.module.limitmods")),
		vmFlag("--add-reads <module>=<modules>", "let a module read others", numbered("jdk.module.addreads")),
		vmFlag("--add-exports <module>/<package>=<modules>", "export a package; ALL-UNNAMED is the class path", numbered("jdk.module.addexports")),
		vmFlag("--add-opens <module>/<package>=<modules>", "open a package to deep reflection", numbered("jdk.module.addopens")),
		vmFlag("--patch-module <module>=<path>", "look for a module's classes and resources here first", (*Options).patchModule),
		vmFlag("--enable-native-access <modules>", "let these modules call native code", numbered("jdk.module.enable.native.access")),
		vmFlag("--illegal-native-access=<action>", "allow, warn (the default) or deny when another module does",
			choice(func(o *Options, action string) { o.define("jdk.module.illegal.native.access", action) }, "allow", "warn", "deny")),
		launcherFlag("--list-modules", "list the observable modules and exit",
			func(c *commandLine, _ string) { c.ListModules = true }),
		launcherFlag("-d <module>, --describe-module <module>", "describe a module and exit",
			func(c *commandLine, module string) { c.DescribeModule = module }),
		launcherFlag("--validate-modules", "check the module path for conflicts and exit", func(c *commandLine, _ string) {
			c.ValidateModules = true
			c.pass("-Djdk.module.validation=true")
		}),
		launcherFlag("--show-module-resolution", "print how modules are resolved at start",
			func(c *commandLine, _ string) { c.pass("-Djdk.module.showModuleResolution=true") }),
	}
}

func assertionFlags() []flag {
	return []flag{
		vmFlag("-ea[:<scope>], -enableassertions[:<scope>]",
			"run assertions outside the boot loader, or in one class, or in a package written name...", assertions(true)),
		vmFlag("-da[:<scope>], -disableassertions[:<scope>]", "skip them", assertions(false)),
		vmFlag("-esa, -enablesystemassertions", "run the assertions of the boot loader's classes",
			do(func(o *Options) { o.Assertions.System = true })),
		vmFlag("-dsa, -disablesystemassertions", "skip them", do(func(o *Options) { o.Assertions.System = false })),
	}
}

func informationFlags() []flag {
	const stdout, stderr = true, false
	showVersion := func(toStdout bool) func(*commandLine, string) {
		return func(c *commandLine, _ string) { c.ShowVersion, c.VersionToStdout = true, toStdout }
	}
	version := func(toStdout bool) func(*commandLine, string) {
		return func(c *commandLine, _ string) {
			c.ShowVersion, c.VersionToStdout, c.ExitAfterVersion, c.ended = true, toStdout, true, true
		}
	}
	fullVersion := func(toStdout bool) func(*commandLine, string) {
		return func(c *commandLine, _ string) { c.FullVersion, c.VersionToStdout, c.ended = true, toStdout, true }
	}
	help := func(text Help, toStdout bool) func(*commandLine, string) {
		return func(c *commandLine, _ string) { c.Help, c.HelpToStdout, c.ended = text, toStdout, true }
	}
	return []flag{
		launcherFlag("--version, -Xinternalversion", "print the version and exit", version(stdout)),
		launcherFlag("-version", "the same, to standard error", version(stderr)),
		launcherFlag("--show-version", "print the version and go on", showVersion(stdout)),
		launcherFlag("-showversion", "the same, to standard error", showVersion(stderr)),
		launcherFlag("--full-version", "print the JDK's version on one line and exit", fullVersion(stdout)),
		launcherFlag("-fullversion", "the same, to standard error", fullVersion(stderr)),
		launcherFlag("-XshowSettings[:<part>]", "print settings and go on: all, vm, properties, locale, security or system",
			func(c *commandLine, part string) {
				if c.ShowSettings = "-XshowSettings"; part != "" {
					c.ShowSettings += ":" + part
				}
			}),
		launcherFlag("--help", "print the standard options and exit", help(HelpStandard, stdout)),
		launcherFlag("-help, -h, -?", "the same, to standard error", help(HelpStandard, stderr)),
		launcherFlag("--help-extra", "print the options for memory, the compiler and logs, and exit", help(HelpExtra, stdout)),
		launcherFlag("-X", "the same, to standard error", help(HelpExtra, stderr)),
	}
}

func resourceFlags() []flag {
	return append([]flag{
		vmFlag("-Xmx<size>, -mx<size>, -XX:MaxHeapSize=<size>", "the largest heap, up to 30g; by default a quarter of memory", (*Options).setMaxHeap),
		vmFlag("-Xms<size>, -ms<size>, -XX:InitialHeapSize=<size>", "the heap to start with",
			sizeOf(func(o *Options) *int64 { return &o.InitialHeap })),
		vmFlag("-Xmn<size>, -Xmns<size>, -Xmnx<size>, -XX:NewSize=<size>, -XX:MaxNewSize=<size>", "the size of the nursery",
			sizeOf(func(o *Options) *int64 { return &o.NurserySize })),
		vmFlag("-XX:MaxRAM=<size>", "size the heap as if there were this much memory",
			sizeOf(func(o *Options) *int64 { return &o.ram.total })),
		vmFlag("-XX:MaxRAMPercentage=<percent>", "the largest heap, as a share of memory (25)",
			percentOf(func(o *Options) *float64 { return &o.ram.maxPercent })),
		vmFlag("-XX:MinRAMPercentage=<percent>", "the share that is used instead if it comes to less than 126m (50)",
			percentOf(func(o *Options) *float64 { return &o.ram.smallPercent })),
		vmFlag("-XX:InitialRAMPercentage=<percent>", "the heap to start with, as a share of memory",
			percentOf(func(o *Options) *float64 { return &o.ram.initialPercent })),
		vmFlag("-XX:ErgoHeapSizeLimit=<size>", "the most that a share of memory makes the heap", sizeOf(func(o *Options) *int64 { return &o.ram.limit })),
		vmFlag("-Xss<size>, -ss<size>", "the stack of each thread (1m)", sizeOf(func(o *Options) *int64 { return &o.StackSize })),
		vmFlag("-XX:ThreadStackSize=<kilobytes>", "the same, in KiB", (*Options).setStackKilobytes),
		vmFlag("-XX:±AlwaysPreTouchStacks", "make all of a thread's Java stack resident as the thread starts",
			switchOf(func(o *Options) *bool { return &o.PreTouchStacks })),
		vmFlag("-XX:TimerSlack=<nanoseconds>", "how late the kernel may end a platform thread's timed wait; 0 is the system's default",
			func(o *Options, value string) (err error) {
				o.TimerSlack, err = strconv.ParseInt(value, 10, 64)
				return err
			}),
		vmFlag("-XX:MaxMetaspaceSize=<size>", "the most memory for loaded classes",
			sizeOf(func(o *Options) *int64 { return &o.MaxMetaspace })),
		vmFlag("-XX:MaxDirectMemorySize=<size>", "the most memory for direct buffers; by default as much as the heap",
			func(o *Options, value string) error {
				size, err := ParseSize(value)
				o.define("sun.nio.MaxDirectMemorySize", strconv.FormatInt(size, 10))
				return err
			}),
		vmFlag("-XX:ActiveProcessorCount=<n>", "behave as if there were n processors", func(o *Options, value string) (err error) {
			o.Processors, err = parseInt(value, -1)
			return err
		}),
		vmFlag("-XX:±UseContainerSupport", "take memory and processors from control group limits (on)",
			switchOf(func(o *Options) *bool { return &o.ContainerSupport })),
		vmFlag("-XX:±DisableExplicitGC, -Xdisableexplicitgc", "make System.gc do nothing",
			switchOf(func(o *Options) *bool { return &o.DisableExplicitGC })),
		vmFlag("-XX:±ExitOnOutOfMemoryError", "exit at the first OutOfMemoryError",
			switchOf(func(o *Options) *bool { return &o.ExitOnOutOfMemory })),
	}, slices.Concat(collectorFlags(), contendedFlags())...)
}

func compilerFlags() []flag {
	return append([]flag{
		vmFlag("-Xint, -Xnojit", "only interpret", do(func(o *Options) { o.JIT.Disabled = true })),
		vmFlag("-XX:±UseCompiler", "off is -Xint", switchOffOf(func(o *Options) *bool { return &o.JIT.Disabled })),
		vmFlag("-Xmixed", "compile the methods that run often (the default)", do(func(o *Options) { o.JIT.Disabled, o.JIT.Count = false, -1 })),
		vmFlag("-Xcomp", "compile each method at its first call", do(func(o *Options) { o.JIT.Disabled, o.JIT.Count = false, 0 })),
		vmFlag("-Xjit[:<settings>]",
			"tune the compiler with count=<calls>, optlevel=cold, warm or hot, verbose, verbose=inlining, check, deopt=<period>, limit={<methods>}, exclude={<methods>}, dump={<methods>}, first=<n> and last=<n>, separated by commas",
			(*Options).configureJIT),
		vmFlag("-XX:ReservedCodeCacheSize=<size>, -Xmaxjitcodesize<size>", "the most memory for compiled code, from 400k to 2g (256m)", (*Options).setCodeCacheSize),
		vmFlag("-Xcodecachetotal<size>", "the same, but a size outside that range becomes the nearest in it", (*Options).setCodeCacheTotal),
		vmFlag("-XX:codecachetotal=<size>", "the same", (*Options).setCodeCacheTotal),
		vmFlag("-XX:CICompilerCount=<n>, -XcompilationThreads<n>", "the most threads that optimize at once (1 with up to 3 processors, 2 with 4, 3 with 8, and so on)",
			func(o *Options, value string) (err error) {
				o.JIT.Workers, err = parseInt(value, 0)
				return err
			}),
		vmFlag("-XX:TieredStopAtLevel=<level>", "0 is -Xint; other levels change nothing", func(o *Options, value string) error {
			level, err := parseInt(value, 0)
			o.JIT.Disabled = o.JIT.Disabled || level == 0
			return err
		}),
		vmFlag("-XX:UseAVX=<level>", "below 3, use no AVX-512", withoutAVX512Below(3, func(j *JIT) *bool { return &j.LowUseAVX })),
		vmFlag("-XX:MaxVectorSize=<bytes>", "below 64, the same", withoutAVX512Below(avx512Bytes, func(j *JIT) *bool { return &j.LowMaxVectorSize })),
		vmFlag("-XX:±HotFields", "copy the objects that optimized code reaches most beside their holders (on)", switchOf(func(o *Options) *bool { return &o.JIT.HotFields })),
		vmFlag("-XX:±PerfMap, -XX:±DumpPerfMapAtExit", "name compiled code in /tmp/perf-<pid>.map, for Linux perf", switchOf(func(o *Options) *bool { return &o.JIT.PerfMap })),
		vmFlag("-XX:±PrintCompilation", "the same as -Xjit:verbose", switchOf(func(o *Options) *bool { return &o.JIT.Verbose })),
		vmFlag("-XX:±PrintCodeCache", "print how full the code cache is at exit", switchOf(func(o *Options) *bool { return &o.Diagnostics.PrintCodeCache })),
		vmFlag("-XX:±PrintInlining", "list what the optimizer inlines, and why not", switchOf(func(o *Options) *bool { return &o.JIT.Inlining })),
	}, compileCommandFlags()...)
}

func behaviourFlags() []flag {
	return []flag{
		vmFlag("-Xthr:<settings>",
			"tune spinning on contended monitors with spin1=<pauses>, spin2=<tries>, yield=<rounds>, adaptSpin, noAdaptSpin and customSpinOptions=<class>:<spin1>:<spin2>:<yield>, separated by commas",
			(*Options).configureSpinning),
		vmFlag("-Xbootclasspath/a:<path>", "let the boot loader search here after the JDK", func(o *Options, path string) error {
			o.AppendBootClassPath(path)
			return nil
		}),
		vmFlag("-Xverify[:<which>]", "verify the classes from outside the JDK (remote, the default), all (also a bare -Xverify), or none",
			choice(func(o *Options, which string) {
				o.NoVerify, o.VerifyAll = which == "none", which == "all" || which == ""
			}, "", "all", "remote", "none")),
		vmFlag("-noverify", "the same as -Xverify:none", do(func(o *Options) { o.NoVerify, o.VerifyAll = true, false })),
		vmFlag("-XX:±BytecodeVerificationRemote, -verifyremote", "verify the classes from outside the JDK (on)", switchOffOf(func(o *Options) *bool { return &o.NoVerify })),
		vmFlag("-XX:±BytecodeVerificationLocal, -verify", "verify all classes", switchOf(func(o *Options) *bool { return &o.VerifyAll })),
		vmFlag("-XX:±RelaxAccessControlCheck", "let old classes from one place on the class path use each other's private members (off)",
			switchOf(func(o *Options) *bool { return &o.RelaxAccess })),
		vmFlag("-XX:±ClassUnloading, -Xclassgc", "unload classes that can no longer be used (on)", switchOffOf(func(o *Options) *bool { return &o.KeepClasses })),
		vmFlag("-Xnoclassgc, -noclassgc", "never unload them", do(func(o *Options) { o.KeepClasses = true })),
		vmFlag("-XX:±StackTraceInThrowable", "record a stack trace in each exception (on)", switchOffOf(func(o *Options) *bool { return &o.NoStackTraces })),
		vmFlag("-Xrs, -XX:±ReduceSignalUsage", "leave the signals INT, TERM, HUP and QUIT alone",
			switchOf(func(o *Options) *bool { return &o.ReduceSignals })),
		vmFlag("--finalization=<state>", "enabled (the default) or disabled: whether finalize methods run",
			worded(choice(func(o *Options, state string) { o.Finalization = state == "enabled" }, "enabled", "disabled"),
				func(state string) string { return "Invalid finalization value '" + state + "'" })),
		vmFlag("--sun-misc-unsafe-memory-access=<action>", "allow, warn (the default), debug or deny when sun.misc.Unsafe touches memory",
			choice(func(o *Options, action string) { o.define("sun.misc.unsafe.memory.access", action) }, "allow", "warn", "debug", "deny")),
		vmFlag("-XX:UpcallExceptions=<action>", "when an exception escapes a foreign upcall: abort (the default), or propagate it to the Java caller",
			choice(func(o *Options, action string) { o.PropagateUpcallExceptions = action == "propagate" }, "abort", "propagate")),
		vmFlag("-XX:±EnableExtendedHCR", "let a redefinition add and remove methods and fields, and change their modifiers",
			switchOf(func(o *Options) *bool { return &o.ExtendedHCR })),
		vmFlag("-XX:±AllowRedefinitionToAddDeleteMethods", "let a redefinition add and remove methods that are private, and static or final",
			switchOf(func(o *Options) *bool { return &o.AddDeleteMethods })),
		vmFlag("-XX:±HotReload", "redefine classes as their files change in the class path's folders; implies -XX:+EnableExtendedHCR",
			switchOf(func(o *Options) *bool { return &o.HotReload })),
		vmFlag("-XX:AutoBoxCacheMax=<n>", "the largest Integer that boxing shares", property("java.lang.Integer.IntegerCache.high")),
		vmFlag("-XX:±PrintWarnings", "warn of options that have no effect (on)", (*Options).setPrintWarnings),
		vmFlag("-XX:±IgnoreUnrecognizedVMOptions", "pass over unknown options", switchOf(func(o *Options) *bool { return &o.ignoreUnknown })),
	}
}
