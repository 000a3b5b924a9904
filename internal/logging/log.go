// Package logging is -Xlog: HotSpot's unified logging.
//
// The VM writes each line under a [Topic], which is a set of tags, and at a [Level]. A [Rule] says which
// levels of which topics go to one output, and how its lines are decorated. So
//
//	-Xlog:gc*,gc+age=trace:file=gc.log:utctime,tags:filecount=4
//
// is a rule that sends every topic with the tag gc to a file at level info, and gc+age at level trace.
// Rules can also be applied while the VM runs. A line that no output takes costs one load.
package logging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Log is the logs of one VM. Any goroutine may call its methods. A nil Log takes no lines.
type Log struct {
	highest [topicCount]atomic.Uint32 // the level of the output that takes most

	started time.Time
	pid     int
	host    func() string
	stderr  io.Writer

	mu      sync.Mutex
	outputs []*output // standard output, standard error, and then files
	queue   *queue    // nil unless lines are written in the background
	closed  bool
}

// An output is a stream or a file, and what it takes.
type output struct {
	name       string
	levels     levels
	decorators decorators
	options    outputOptions
	widths     [decoratorCount]int
	to         io.Writer
	file       *rotatingFile // nil for a stream
	changed    bool          // while the VM runs
	dropped    int           // lines that the queue has had no room for
}

// Open creates the files that the settings name.
func (s Settings) Open(stdout, stderr io.Writer) (*Log, error) {
	l := &Log{started: time.Now(), pid: os.Getpid(), host: sync.OnceValue(hostname), stderr: stderr, outputs: []*output{
		{name: Stdout, to: stdout, decorators: defaultDecorators},
		{name: Stderr, to: stderr, decorators: defaultDecorators},
	}}
	for topic := range topicCount {
		l.outputs[0].levels[topic] = Warning
	}
	for _, rule := range s.Rules {
		if _, err := l.apply(rule); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	if s.Async != Synchronous {
		l.queue = startQueue(s.Async)
	}
	return l, l.settle()
}

func hostname() string {
	name, _ := os.Hostname() // without one, the field stays empty
	return name
}

// On reports whether any output takes such a line.
func (l *Log) On(topic Topic, level Level) bool {
	return l != nil && uint32(level) <= l.highest[topic].Load()
}

// Printf writes a line. It waits for the outputs, unless the log is asynchronous.
func (l *Log) Printf(topic Topic, level Level, format string, args ...any) {
	if !l.On(topic, level) {
		return
	}
	text := fmt.Sprintf(format, args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	m := message{topic, level, time.Now(), text}
	for _, o := range l.outputs {
		switch {
		case level > o.levels[topic]:
		case l.queue == nil:
			_, _ = o.to.Write(l.format(o, m)) // a file reports its own failure
		default:
			l.enqueue(o, m)
		}
	}
}

// Writer returns a writer that makes a line of each write, at level info.
func (l *Log) Writer(topic Topic) io.Writer { return topicWriter{l, topic} }

type topicWriter struct {
	log   *Log
	topic Topic
}

func (w topicWriter) Write(line []byte) (int, error) {
	w.log.Printf(w.topic, Info, "%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// Prints reports whether standard output takes each of some topics at level info.
func (l *Log) Prints(chosen ...Topic) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(chosen, func(topic Topic) bool { return l.outputs[0].levels[topic] < Info })
}

// Apply changes one output of a running VM.
func (l *Log) Apply(rule Rule) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return errors.New("the log is closed")
	}
	o, err := l.apply(rule)
	if err != nil {
		return err
	}
	o.changed = true
	return l.settle()
}

func (l *Log) apply(rule Rule) (*output, error) {
	i := slices.IndexFunc(l.outputs, func(o *output) bool { return o.name == rule.output })
	if index, numbered := strings.CutPrefix(rule.output, "#"); numbered {
		var err error
		if i, err = strconv.Atoi(index); err != nil || i < 0 || i >= len(l.outputs) {
			return nil, fmt.Errorf("Invalid output index '%s'", rule.output) //nolint:staticcheck // HotSpot's words
		}
	}
	if i < 0 {
		file, err := openRotating(l.expand(strings.TrimPrefix(rule.output, filePrefix)), rule.options.fileCount, rule.options.fileSize, l.stderr)
		if err != nil {
			return nil, fmt.Errorf("cannot write the log: %w", err)
		}
		i, l.outputs = len(l.outputs), append(l.outputs, &output{name: rule.output, options: rule.options, to: file, file: file})
	} else if o := l.outputs[i]; rule.options.given && o.file == nil {
		o.options = rule.options
	} else if rule.options.given && rule.options != o.options {
		fmt.Fprintf(l.stderr, "Warning: the log %s is open already, and keeps its first options\n", o.name)
	}
	o := l.outputs[i]
	rule.choose(&o.levels)
	if rule.decorators != nil {
		o.decorators = *rule.decorators
	}
	return o, nil
}

func (l *Log) expand(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	return strings.ReplaceAll(ExpandPath(path, l.started), "%hn", l.host())
}

// ExpandPath replaces %p with the process ID, and %t with a time.
func ExpandPath(path string, at time.Time) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%t", at.Format("2006-01-02_15-04-05")).Replace(path)
}

// settle follows a change of levels. It closes the files that take nothing any more.
func (l *Log) settle() (err error) {
	l.flush()
	l.outputs = slices.DeleteFunc(l.outputs, func(o *output) bool {
		unused := o.file != nil && o.levels == levels{}
		if unused {
			err = errors.Join(err, o.file.Close())
		}
		return unused
	})
	for topic := range topicCount {
		var highest Level
		for _, o := range l.outputs {
			highest = max(highest, o.levels[topic])
		}
		l.highest[topic].Store(uint32(highest))
	}
	return err
}

// Disable turns every topic off, and closes the files.
func (l *Log) Disable() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.disable()
}

func (l *Log) disable() error {
	for _, o := range l.outputs {
		o.levels = levels{}
	}
	return l.settle()
}

// Rotate archives each file that has a filecount, and starts it anew.
func (l *Log) Rotate() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	for _, o := range l.outputs {
		if o.file != nil {
			err = errors.Join(err, o.file.rotate())
		}
	}
	return err
}

// Close writes the lines that wait, and closes the files. Later lines are dropped.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.disable()
	if l.queue != nil {
		l.queue.stop()
	}
	l.queue, l.closed = nil, true
	return err
}
