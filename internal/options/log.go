package options

import (
	"cmp"
	"errors"
	"strings"

	"github.com/troupe-vm/troupe/internal/logging"
)

func logFlags() []flag {
	return []flag{
		vmFlag("-Xlog[:<logs>[:<output>[:<decorators>[:<options>]]]]",
			"write logs such as gc*, safepoint or class+load to stdout (the default), stderr or file=<path>; or disable; or async", (*Options).configureLog),
		launcherFlag("-Xlog:help", "list the logs, decorators and options, and exit",
			func(c *commandLine, _ string) { c.Help, c.HelpToStdout, c.ended = HelpLog, true, true }),
		vmFlag("-verbose[:<subject>]", "class is -Xlog:class+load,class+unload, and gc is -Xlog:gc", (*Options).setVerbose),
		vmFlag("-XX:LogClassLoadingCauseFor=<text>", "have -Xlog:class+load+cause show the Java stack that loads each class with this in its name; * is all",
			func(o *Options, text string) error {
				o.Diagnostics.LoadCauseFor = text
				return nil
			}),
		vmFlag("-verbosegc, -XX:±PrintGC", "the same as -Xlog:gc", switchOf(func(o *Options) *bool { return &o.gcLog.print })),
		vmFlag("-XX:±PrintGCDetails", "the same as -Xlog:gc*", switchOf(func(o *Options) *bool { return &o.gcLog.details })),
		vmFlag("-Xloggc:<path>, -Xverbosegclog:<path>", "write that log, by default gc, to this file instead", func(o *Options, path string) error {
			o.gcLog.output = `file="` + path + `"`
			return nil
		}),
	}
}

// gcLogFlags are the flags from before -Xlog, which together stand for one of its rules.
type gcLogFlags struct {
	print, details bool
	output         string
}

func (o *Options) finishGCLog() error {
	given := o.gcLog
	o.gcLog = gcLogFlags{}
	switch {
	case given.details:
		return o.addLogRule([4]string{"gc*", given.output})
	case given.print || given.output != "":
		return o.addLogRule([4]string{"gc", given.output})
	}
	return nil
}

// configureLog handles -Xlog:selections:output:decorators:output-options.
func (o *Options) configureLog(spec string) error {
	switch spec {
	case "disable":
		o.Log.Disable()
		return nil
	case "async", "async:drop":
		o.Log.Async = logging.Drop
		return nil
	case "async:stall":
		o.Log.Async = logging.Stall
		return nil
	}
	if mode, isAsync := strings.CutPrefix(spec, "async:"); isAsync {
		return unknownWord(mode, []string{"drop", "stall"})
	}
	var fields [4]string
	given := splitOutside(spec, ':', '"', '"')
	if excess := strings.Join(given[copy(fields[:], given):], ":"); excess != "" {
		o.warn("%q in -Xlog has no effect: there are only four fields", excess)
	}
	return o.addLogRule(fields)
}

func (o *Options) addLogRule(fields [4]string) error {
	rule, err := logging.ParseRule(fields[0], fields[1], fields[2], fields[3])
	if unknown, ok := errors.AsType[*logging.UnknownWordError](err); ok {
		return unknownWord(unknown.Word, unknown.Known)
	} else if err != nil {
		return err
	}
	for _, selection := range rule.Unmatched() {
		o.warn("the log %s stays empty: Troupe has no such lines; -Xlog:help lists its logs", selection)
	}
	o.Log.Rules = append(o.Log.Rules, rule)
	return nil
}

func (o *Options) printLogs(topics ...logging.Topic) {
	o.Log.Rules = append(o.Log.Rules, logging.Print(logging.Info, topics...))
}

// setVerbose handles -verbose:class,gc.
func (o *Options) setVerbose(subjects string) error {
	for subject := range strings.SplitSeq(cmp.Or(subjects, "class"), ",") {
		switch subject {
		case "class":
			o.printLogs(logging.ClassLoad, logging.ClassLoadCause, logging.ClassUnload)
		case "gc":
			o.printLogs(logging.GC)
		case "jni", "module":
			o.warn("-verbose:%s has no effect: there is no such log", subject)
		default:
			return unknownWord(subject, []string{"class", "gc", "jni", "module"})
		}
	}
	return nil
}
