package loadtest

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/troupe-vm/troupe/internal/platform/osfile"
)

// console keeps a line of progress at the foot of a terminal, below whatever the VMs print.
type console struct {
	mu       sync.Mutex
	terminal *os.File // nil if standard error is not one
	showing  bool
	midLine  bool // a VM has printed part of a line, which progress would erase
}

func newConsole(stderr *os.File) *console {
	if columns(stderr) == 0 || os.Getenv("TERM") == "dumb" {
		return &console{}
	}
	return &console{terminal: stderr}
}

// columns returns the width of a terminal, or 0 for any other file.
func columns(file *os.File) int {
	const usual = 80
	width, isTerminal := osfile.TerminalWidth(file)
	if isTerminal && width == 0 {
		return usual
	}
	return width
}

const eraseLine = "\r\x1b[K"

func (c *console) show(progress string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.terminal != nil && !c.midLine {
		// A line that wraps cannot be erased.
		fmt.Fprintf(c.terminal, "%s%.*s", eraseLine, max(1, columns(c.terminal)-1), progress)
		c.showing = true
	}
}

func (c *console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

func (c *console) erase() {
	if c.showing {
		fmt.Fprint(c.terminal, eraseLine)
		c.showing = false
	}
}

// output returns what a VM should write to in order to reach file.
func (c *console) output(file *os.File) io.Writer {
	if c.terminal == nil || columns(file) == 0 {
		return file
	}
	return aboveProgress{c, file}
}

type aboveProgress struct {
	*console
	file *os.File
}

func (w aboveProgress) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.erase()
	if len(text) > 0 {
		w.midLine = text[len(text)-1] != '\n'
	}
	return w.file.Write(text)
}
