package jcmd

import (
	"slices"
	"strings"
)

const javacoreCommand = "Dump.java"

// commands returns all commands, in order of name.
func commands() []command {
	const (
		low, byThreads  = "Low", "Medium: Depends on the number of threads."
		byClasses       = "Medium: Depends on the number of loaded classes."
		byMappings      = "Medium: Depends on the size of the process."
		byHeap          = "High: Depends on Java heap size and content."
		virtualThreads  = "jdk/internal/vm/JcmdVThreadCommands"
		local, exported = true, false
	)
	all := toggle("-all", "Include unreachable objects, and do not collect first")
	parallel := option("-parallel", intType, "1", "Accepted; one thread does the work")
	overwrite := toggle("-overwrite", "Replace the file if it exists")
	dumpFile := optional("filename", fileType, "Name of the dump file")
	scale := func(preset string) parameter {
		return option("scale", textType, preset, "The unit of sizes: 1, KB, MB or GB")
	}
	with := func(parameters ...parameter) []parameter { return parameters }
	prints := func(class, method string) func(*session, arguments) error {
		return func(s *session, _ arguments) error { return s.printBytes(class, method) }
	}
	return []command{
		{"Compiler.codecache", "Print how full the code cache is.", low, (*session).printCodeCache, nil, exported},
		{"Compiler.codelist", "Print the compiled methods that are in use.", "Medium", (*session).printCodeList, nil, exported},
		{"Compiler.perfmap", "Write map file for Linux perf tool.", low, (*session).writePerfMap, with(
			parameter{name: "filename", kind: fileType, preset: defaultPerfMap, help: "Name of the map file"}), exported},
		{"Compiler.queue", "Print the methods that wait for the optimizer.", low, (*session).printCompileQueue, nil, exported},
		{"Dump.heap", "Write a heap dump, as -Xdump does.", byHeap, (*session).dumpHeapLikeXdump, with(dumpFile), local},
		{javacoreCommand, "Write a javacore, even if the world cannot be stopped.", byThreads, (*session).dumpJavaCommand, with(dumpFile), local},
		{"GC.class_histogram", "Provide statistics about the Java heap usage.", byHeap, (*session).histogramCommand, with(all, parallel), exported},
		{"GC.finalizer_info", "Provide information about Java finalization queue.", "Medium", (*session).printFinalizerQueue, nil, exported},
		{"GC.heap_dump", "Generate a HPROF format dump of the Java heap.", byHeap, (*session).dumpHeapCommand, with(
			mandatory("filename", fileType, "Name of the dump file"), all, option("-gz", intType, "", "Compress with gzip, at a level from 1 to 9"), overwrite, parallel), local},
		{"GC.heap_info", "Provide generic Java heap information.", low, (*session).printHeapInfo, nil, exported},
		{"GC.run", "Run a full collection.", byHeap, (*session).collect, nil, exported},
		{"GC.run_finalization", "Call java.lang.System.runFinalization().", "Medium: Depends on Java content.", (*session).runFinalization, nil, exported},
		{"JVMTI.agent_load", "Load a JVMTI agent, or a Java agent's jar.", low, (*session).loadAgentCommand, with(
			mandatory("library path", textType, "Absolute path of the agent"), optional("agent option", textType, "Option string to pass the agent")), exported},
		{"JVMTI.data_dump", "Signal the JVM to do a data-dump request for JVMTI.", "High", (*session).requestDataDump, nil, exported},
		{"ManagementAgent.start", "Start remote management agent.", low, (*session).startManagementAgent, managementSettings(), local},
		{"ManagementAgent.start_local", "Start local management agent.", low, managementCommand("startLocalManagementAgent"), nil, local},
		{"ManagementAgent.status", "Print the management agent status.", low, (*session).printManagementStatus, nil, local},
		{"ManagementAgent.stop", "Stop remote management agent.", low, managementCommand("stopRemoteManagementAgent"), nil, local},
		{"System.dump_map", "Write the annotated memory map of the process to a file.", byMappings, (*session).dumpMemoryMap, with(
			option("-F", fileType, defaultMapFile, "file path")), exported},
		{"System.map", "Print the annotated memory map of the process.", byMappings, (*session).printMemoryMap, nil, exported},
		{"System.native_heap_info", "Print what malloc_info says of C's heap.", low, (*session).printMallocInfo, nil, exported},
		{"System.trim_native_heap", "Give the free memory of C's heap and of Go's back to the system.", "Medium: Runs Go's collector.", (*session).trimNativeHeap, nil, exported},
		{"Thread.dump_to_file", "Dump threads, virtual ones too, to a file in plain text or JSON format.", byThreads, (*session).dumpThreadsToFile, with(
			mandatory("filepath", fileType, "The file path to the output file"), overwrite, option("-format", textType, "plain", `Output format ("plain" or "json")`)), exported},
		{"Thread.print", "Print all platform threads with stack traces.", byThreads, (*session).threadsCommand, with(
			toggle("-l", "print java.util.concurrent locks"), toggle("-e", "print extended thread information")), exported},
		{"Thread.vthread_pollers", "Print the I/O pollers used for virtual threads.", low, prints(virtualThreads, "printPollers"), nil, exported},
		{"Thread.vthread_scheduler", "Print the virtual thread scheduler.", low, prints(virtualThreads, "printScheduler"), nil, exported},
		{"VM.cds", "Write an archive of what the VM has verified and compiled so far.", byClasses, (*session).dumpArchive, with(
			mandatory("subcmd", textType, "static_dump | dynamic_dump"), optional("filename", fileType, "Name of the archive")), local},
		{"VM.class_hierarchy", "Print the loaded classes as a tree, or one class below its superclasses.", byClasses, (*session).printHierarchy, with(
			optional("classname", textType, "Name of the class"), toggle("-i", "Print the interfaces too"), toggle("-s", "Print the class's subclasses too")), exported},
		{"VM.classes", "Print all loaded classes.", byClasses, (*session).printClasses, with(toggle("-verbose", "Print their supertypes, fields and methods too")), exported},
		{"VM.classloader_stats", "Print statistics about all ClassLoaders.", byClasses, (*session).printLoaderStats, nil, exported},
		{"VM.classloaders", "Print the ClassLoaders as a tree.", byClasses, (*session).printLoaderTree, with(toggle("show-classes", "Print loaded classes")), exported},
		{"VM.command_line", "Print the command line used to start this VM instance.", low, (*session).printCommandLine, nil, exported},
		{"VM.dynlibs", "Print loaded dynamic libraries.", low, (*session).printMappings, nil, exported},
		{"VM.events", "Print the VM's recent events.", low, (*session).printEvents, with(
			option("log", textType, "", "Name of the log to print; by default all"), option("max", intType, "0", "The most events of each log; 0 is all")), exported},
		{"VM.flags", "Print VM flag options and their current values.", low, (*session).printFlags, with(toggle("-all", "Print all flags supported by the VM")), exported},
		{"VM.info", "Print what a javacore holds.", byThreads, (*session).printInfo, nil, exported},
		{"VM.log", "List, change or rotate the logs of -Xlog.", low, (*session).configureLog, with(
			option("output", textType, "", "The name or index (#<index>) of the output to configure"), option("output_options", textType, "", "Options for a new output"),
			option("what", textType, "", "The tags and levels to log"), option("decorators", textType, "", "The decorators to use, or none"),
			toggle("disable", "Turn off all logs"), toggle("list", "List the configuration"), toggle("rotate", "Rotate all log files")), exported},
		{"VM.metaspace", "Print statistics about class metadata.", byClasses, (*session).printMetaspace, with(
			toggle("basic", "Print only the totals, without stopping the world"), toggle("show-loaders", "Show the usage of each class loader"),
			toggle("show-classes", "With show-loaders, list each loader's classes"), toggle("by-spacetype", "Show the usage of each kind of loader"), scale("dynamic")), exported},
		{"VM.native_memory", "Print native memory usage.", byMappings, (*session).nativeMemoryCommand, with(
			toggle("summary", "Report reserved and committed memory by category"), toggle("detail", "Report the address ranges too"),
			toggle("baseline", "Remember the present usage"), toggle("summary.diff", "Compare the summary with the baseline"),
			toggle("detail.diff", "The same, with the address ranges"), scale("KB")), exported},
		{"VM.set_flag", "Sets VM flag option using the provided value.", low, (*session).setFlag, with(
			mandatory("flag name", textType, "The name of the flag to set"), optional("string value", textType, "The value to set")), exported},
		{"VM.stringtable", "Print statistics about interned strings.", "Medium: Depends on Java content.", (*session).printStringTable, with(
			toggle("-verbose", "Print each string instead")), exported},
		{"VM.system_properties", "Print system properties.", low, (*session).printProperties, nil, exported},
		{"VM.uptime", "Print VM uptime.", low, (*session).printUptime, with(toggle("-date", "Add a prefix with current date")), exported},
		{"VM.version", "Print JVM version information.", low, (*session).printVersion, nil, exported},
		{"help", "List the commands, or say more of one.", low, (*session).printHelp, with(
			optional("command name", textType, "The name of the command"), toggle("-all", "Show help for all commands")), exported},
	}
}

// available returns the commands that the session's client may run.
func (s *session) available() []command {
	return slices.DeleteFunc(commands(), func(c command) bool { return c.local && s.byBean })
}

func (s *session) find(name string) *command {
	for _, c := range s.available() {
		if c.name == name {
			return &c
		}
	}
	return nil
}

// execute runs a command from each line.
func (s *session) execute(lines string) error {
	for line := range strings.SplitSeq(lines, "\n") {
		words, err := split(line)
		if err != nil {
			return err
		}
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if words[0] == "stop" {
			break
		}
		c := s.find(words[0])
		if c == nil {
			return illegal("Unknown diagnostic command " + words[0])
		}
		if slices.ContainsFunc(words, func(word string) bool { return word == "-h" || word == "-help" || word == "--help" }) {
			s.out.WriteString(c.usage())
			continue
		}
		given, err := c.parse(words[1:])
		if err == nil {
			err = c.run(s, given)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) printHelp(a arguments) error {
	if name := a["command name"]; name != "" {
		if c := s.find(name); c != nil {
			s.out.WriteString(c.usage())
		} else {
			s.printf("Help unavailable : '%s' : No such command\n", name)
		}
		return nil
	}
	s.printf("The following commands are available:\n")
	for _, c := range s.available() {
		s.printf("%s\n", c.name)
		if a.on("-all") {
			s.printf("\t%s\n\n", c.help)
		}
	}
	s.printf("\nFor more information about a specific command use 'help <command>'.\n")
	return nil
}
