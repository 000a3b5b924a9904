package options

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Log says which of the VM's logs are on, and where each goes.
type Log struct {
	outputs []logOutput
}

type logOutput struct {
	name   string // "stdout", "stderr", or "file=" and a path
	topics [len(topicTags)]bool
}

// topicTags names each log as -Xlog does, in the order of Sinks.writers.
var topicTags = [...]string{"actors", "class+load", "class+init", "gc", "bytecodes"}

// Sinks are the open logs. A log that is off is nil. The writers do not
// buffer, and may be used from many goroutines; each Write stays whole.
type Sinks struct {
	Actors, ClassLoad, ClassInit, GC, Bytecode io.Writer

	files []*os.File
}

func (s *Sinks) writers() [len(topicTags)]*io.Writer {
	return [...]*io.Writer{&s.Actors, &s.ClassLoad, &s.ClassInit, &s.GC, &s.Bytecode}
}

// Prints reports whether the log with those tags, such as "class+load", goes to standard output.
func (l Log) Prints(tags string) bool {
	topic := slices.Index(topicTags[:], tags)
	return slices.ContainsFunc(l.outputs, func(output logOutput) bool { return output.name == "stdout" && output.topics[topic] })
}

// ShowsBoot reports whether a log would lack the lines about classes that came from a snapshot.
func (l Log) ShowsBoot() bool {
	return slices.ContainsFunc(l.outputs, func(output logOutput) bool {
		for topic, tags := range topicTags {
			if output.topics[topic] && (strings.HasPrefix(tags, "class+") || tags == "bytecodes") {
				return true
			}
		}
		return false
	})
}

// Open creates the log files, and returns a writer for each log that is on.
func (l Log) Open(stdout, stderr io.Writer) (Sinks, error) {
	var sinks Sinks
	var destinations [len(topicTags)][]io.Writer
	for _, output := range l.outputs {
		w := stdout
		if output.name == "stderr" {
			w = stderr
		} else if path, ok := strings.CutPrefix(output.name, "file="); ok {
			file, err := os.Create(ExpandPath(path))
			if err != nil {
				return Sinks{}, errors.Join(fmt.Errorf("cannot write the log: %w", err), sinks.Close())
			}
			sinks.files = append(sinks.files, file)
			w = file
		}
		for topic, on := range output.topics {
			if on {
				destinations[topic] = append(destinations[topic], w)
			}
		}
	}
	lock := new(sync.Mutex) // one for all, since logs share destinations
	for topic, sink := range sinks.writers() {
		if to := destinations[topic]; to != nil {
			*sink = lockedWriter{lock, io.MultiWriter(to...)}
		}
	}
	return sinks, nil
}

// Close closes the log files.
func (s Sinks) Close() error {
	var err error
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

type lockedWriter struct {
	lock *sync.Mutex
	to   io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.to.Write(p)
}

// ExpandPath replaces %p with the process ID, and %t with the time.
func ExpandPath(path string) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%t", time.Now().Format("2006-01-02_15-04-05")).Replace(path)
}

// configureLog handles -Xlog:selections:output:decorators:output-options.
// Each log has its own line format, so decorators are ignored.
func (o *Options) configureLog(spec string) error {
	switch name, _, _ := strings.Cut(spec, ":"); name {
	case "disable":
		o.Log = Log{}
		return nil
	case "async":
		return nil
	case "help":
		return fmt.Errorf("write -Xlog:<log>[,<log>][:stdout|:stderr|:file=<path>], where a log is one of %s", strings.Join(topicTags[:], ", "))
	}
	var fields [4]string
	copy(fields[:], splitOutside(spec, ':', '"', '"'))
	selections, destination, rotation := cmp.Or(fields[0], "all"), cmp.Or(fields[1], "stdout"), fields[3]

	output, err := o.Log.output(destination)
	if err != nil {
		return err
	}
	for selection := range strings.SplitSeq(selections, ",") {
		if err := o.selectLogs(output, selection); err != nil {
			return err
		}
	}
	if rotation != "" && !strings.Contains(rotation, "filecount=0") {
		o.warn("%s in -Xlog has no effect: log files are not rotated", rotation)
	}
	return nil
}

// output returns the entry for a destination, adding it if it is new.
func (l *Log) output(name string) (*logOutput, error) {
	if name != "stdout" && name != "stderr" {
		path := strings.Trim(strings.TrimPrefix(name, "file="), `"`)
		if path == "" {
			return nil, errors.New("the log file has no name")
		}
		name = "file=" + path
	}
	i := slices.IndexFunc(l.outputs, func(output logOutput) bool { return output.name == name })
	if i < 0 {
		i, l.outputs = len(l.outputs), append(l.outputs, logOutput{name: name})
	}
	return &l.outputs[i], nil
}

// selectLogs handles one "tag+tag*=level". Every log is at level info.
func (o *Options) selectLogs(output *logOutput, selection string) error {
	tags, level, _ := strings.Cut(strings.ToLower(selection), "=")
	levels := []string{"trace", "debug", "info", "warning", "error", "off"}
	rank := slices.Index(levels, cmp.Or(level, "info"))
	if rank < 0 {
		return unknownWord(level, levels)
	}
	on, found := rank <= slices.Index(levels, "info"), false
	for topic, name := range topicTags {
		// A line for every bytecode would drown the rest, so "all" only turns it off.
		if selects(tags, name) || tags == "all" && (name != "bytecodes" || !on) {
			output.topics[topic], found = on, true
		}
	}
	if on && !found {
		// HotSpot has hundreds of tags, and a script that names one should still run.
		o.warn("a log in -Xlog stays empty: %v", unknownWord(tags, topicTags[:]))
	}
	return nil
}

// selects reports whether a selection has the topic's tags, in any order.
// If it ends in *, the topic may have more.
func selects(selection, topic string) bool {
	selection, wild := strings.CutSuffix(selection, "*")
	wanted, has := strings.Split(selection, "+"), strings.Split(topic, "+")
	for _, tag := range wanted {
		if !slices.Contains(has, tag) {
			return false
		}
	}
	return wild || len(wanted) == len(has)
}

// logSwitch makes the setter of an older flag that stands for -Xlog:topic.
func logSwitch(topic string) setter {
	return func(o *Options, sign string) error {
		if sign == "-" {
			return o.configureLog(topic + "=off")
		}
		return o.configureLog(topic)
	}
}

func (o *Options) logGCTo(path string) error {
	return o.configureLog(`gc:file="` + path + `"`)
}

// setVerbose handles -verbose:class,gc.
func (o *Options) setVerbose(subjects string) error {
	for subject := range strings.SplitSeq(cmp.Or(subjects, "class"), ",") {
		var err error
		switch subject {
		case "class":
			err = o.configureLog("class+load")
		case "gc":
			err = o.configureLog("gc")
		case "jni", "module":
			o.warn("-verbose:%s has no effect: there is no such log", subject)
		default:
			err = unknownWord(subject, []string{"class", "gc", "jni", "module"})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
