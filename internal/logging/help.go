package logging

import (
	"fmt"
	"slices"
	"strings"
)

// vocabulary lists the words of a rule.
func vocabulary() string {
	var text strings.Builder
	var decorators []string
	for d := range decoratorCount {
		decorators = append(decorators, fmt.Sprintf("%s (%s)", decoratorNames[d], decoratorAbbreviations[d]))
	}
	fmt.Fprintf(&text, "Available log levels: %s\nAvailable log decorators: %s\nAvailable log tags: %s\nDescribed tag sets:\n",
		strings.Join(levelChoices(), ", "), strings.Join(decorators, ", "), strings.Join(slices.Sorted(strings.FieldsSeq(allTags)), ", "))
	for topic := range topicCount {
		fmt.Fprintf(&text, " %s: %s\n", topic, topics[topic].about)
	}
	return text.String()
}

// Help returns what -Xlog:help prints.
func Help() string {
	return `-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]

selections      tag[+tag...][*][=level], separated by commas. A selection names the tag set with just those
                tags, or with * each set that has them. all names every set. The default is all=info.
output          stdout (the default), stderr or file=<path>. In a path, %p is the process ID, %t the time at
                which the VM started and %hn the host's name. Put a path that has a colon in double quotes.
decorators      what opens each line, separated by commas, or none. The default is uptime,level,tags.
output-options  filecount=<n>, the archived files to keep (5); with 0 the file is overwritten and never rotated.
                filesize=<size>, at which the file is rotated (20m); with 0 only jcmd's VM.log rotates it.
                foldmultilines=true, to write a line break in a message as \n.

-Xlog:disable forgets the earlier choices. -Xlog:async writes in the background, and drops the lines that
its queue has no room for; -Xlog:async:stall waits for room.

Only the described tag sets have lines. The other tags are HotSpot's, and are accepted with a warning.

` + vocabulary()
}

// Describe returns the words of a rule, and then what each output takes.
func (l *Log) Describe() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := vocabulary() + "Log output configuration:\n"
	for i, o := range l.outputs {
		text += fmt.Sprintf(" #%d: %s %s %s foldmultilines=%t", i, o.name, o.levels, o.decorators, o.options.foldMultilines)
		if o.file != nil {
			text += fmt.Sprintf(",filecount=%d,filesize=%s,async=%t", o.file.count, describeSize(o.file.limit), l.queue != nil)
		}
		if o.changed {
			text += " (reconfigured)"
		}
		text += "\n"
	}
	return text
}

func describeSize(bytes int64) string {
	if bytes > 0 && bytes%1024 == 0 {
		return fmt.Sprintf("%dK", bytes>>10)
	}
	return fmt.Sprintf("%dB", bytes)
}

// String returns selections that choose these levels.
func (chosen levels) String() string {
	least := slices.Min(chosen[:])
	text := "all=" + least.String()
	for topic, level := range chosen {
		if level != least {
			text += fmt.Sprintf(",%s=%s", Topic(topic), level)
		}
	}
	return text
}
