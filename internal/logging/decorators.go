package logging

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/platform/clock"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// A decorator is one of the bracketed fields that open a line.
type decorator uint8

// The decorators, in the order in which a line has them.
const (
	localTime decorator = iota
	utcTime
	uptime
	timeMillis
	uptimeMillis
	timeNanos
	uptimeNanos
	hostName
	processID
	threadID
	levelName
	tagNames
	decoratorCount
)

var (
	decoratorNames = [decoratorCount]string{
		"time", "utctime", "uptime", "timemillis", "uptimemillis", "timenanos", "uptimenanos", "hostname", "pid", "tid", "level", "tags",
	}
	decoratorAbbreviations = [decoratorCount]string{"t", "utc", "u", "tm", "um", "tn", "un", "hn", "p", "ti", "l", "tg"}
)

// decorators has a bit for each decorator.
type decorators uint16

const defaultDecorators decorators = 1<<uptime | 1<<levelName | 1<<tagNames

func parseDecorators(text string) (set decorators, err error) {
	switch text = strings.ToLower(text); text {
	case "":
		return defaultDecorators, nil
	case "none":
		return 0, nil
	}
	for name := range strings.SplitSeq(text, ",") {
		d := max(slices.Index(decoratorNames[:], name), slices.Index(decoratorAbbreviations[:], name))
		if d < 0 {
			return 0, &UnknownWordError{"decorator", name, decoratorNames[:]}
		}
		set |= 1 << d
	}
	return set, nil
}

func (set decorators) all(yield func(decorator) bool) {
	for d := range decoratorCount {
		if set&(1<<d) != 0 && !yield(d) {
			return
		}
	}
}

func (set decorators) String() string {
	var names []string
	for d := range set.all {
		names = append(names, decoratorNames[d])
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, ",")
}

// A message is a line before it is decorated.
type message struct {
	topic Topic
	level Level
	at    time.Time
	text  string
}

// decoration runs on the thread that logs the message.
func (l *Log) decoration(d decorator, m message) string {
	const iso8601 = "2006-01-02T15:04:05.000-0700"
	switch d {
	case localTime:
		return m.at.Format(iso8601)
	case utcTime:
		return m.at.UTC().Format(iso8601)
	case uptime:
		return fmt.Sprintf("%.3fs", m.at.Sub(l.started).Seconds())
	case timeMillis:
		return fmt.Sprintf("%dms", m.at.UnixMilli())
	case uptimeMillis:
		return fmt.Sprintf("%dms", m.at.Sub(l.started).Milliseconds())
	case timeNanos:
		return fmt.Sprintf("%dns", clock.Now()) // as System.nanoTime
	case uptimeNanos:
		return fmt.Sprintf("%dns", m.at.Sub(l.started).Nanoseconds())
	case hostName:
		return l.host()
	case processID:
		return strconv.Itoa(l.pid)
	case threadID:
		return strconv.Itoa(proc.ThreadID())
	case levelName:
		return m.level.String()
	}
	return topics[m.topic].tags
}

// format returns a message as an output shows it. Each decoration is padded to the widest that the output has had.
func (l *Log) format(o *output, m message) (line []byte) {
	for d := range o.decorators.all {
		text := l.decoration(d, m)
		o.widths[d] = max(o.widths[d], len(text))
		line = fmt.Appendf(line, "[%-*s]", o.widths[d], text)
	}
	text := m.text
	if o.options.foldMultilines {
		text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "\n", `\n`)
	}
	if len(line) > 0 {
		if strings.Contains(text, "\n") { // so that a name with a line break cannot pass for a line of its own
			text = strings.ReplaceAll(text, "\n", "\n["+strings.Repeat(" ", len(line)-len("[]"))+"] ")
		}
		line = append(line, ' ')
	}
	return append(append(line, text...), '\n')
}
