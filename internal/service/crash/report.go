package crash

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/cstack"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/internal/service/javastack"
	"github.com/troupe-vm/troupe/thread"
)

// mostFrames of each language are shown.
const mostFrames = 200

// attempt returns the lines that part has made, however it ends. Other threads run on, and
// the crash may have damaged anything.
func attempt(part func(add func(format string, args ...any))) (lines []string) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if reason := recover(); reason != nil {
			lines = append(lines, fmt.Sprintf("[the rest cannot be read: %v]", reason))
		}
	}()
	part(func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) })
	return lines
}

// report writes what the handler cannot, while the crashed thread waits.
func (r *Reporter) report() {
	w := r.watch
	var context *layout.Context
	if w.env != 0 {
		context = mem.At[layout.Context](w.env.Plus(-layout.ContextNative))
	}
	frames := append(attempt(r.nativeFrames), attempt(func(add func(string, ...any)) { r.javaFrames(context, add) })...)
	summary := fmt.Sprintf("%s# Problematic frame:\n# %s\n#\n", r.describeVM(), append(frames, "unknown")[0])

	text := []string{summary, "Current thread: " + attempt(func(add func(string, ...any)) { add("%s", r.describeThread(context)) })[0], ""}
	text = append(text, "Frames: (C=native code, V=VM code, v=generated stub, J=compiled Java code, j=interpreted)")
	write(osfile.Descriptor(w.fd), strings.Join(append(text, frames...), "\n")+"\n\n"+r.describeCommandLine())

	// HotSpot says nothing of an abort on standard output.
	if w.console = int32(r.console()); syscall.Signal(w.facts.signal) == syscall.SIGABRT {
		w.console = int32(osfile.Stderr)
	}
	if w.opened != nil {
		write(osfile.Descriptor(w.console), string(process.template[:process.head])+summary)
	}
	write(osfile.Descriptor(w.fd), r.describeEvents()) // last, as it takes locks
}

func (r *Reporter) describeVM() string {
	return "# Java VM: " + r.config.Version + ", on the JDK in " + r.config.Options.JavaHome + "\n"
}

func (r *Reporter) describeCommandLine() string {
	o := r.config.Options
	text := "VM arguments: " + strings.Join(o.VMArguments, " ") + "\n"
	for _, key := range []string{"sun.java.command", "java.class.path"} {
		if value, _ := o.Property(key); value != "" {
			text += key + ": " + value + "\n"
		}
	}
	return text
}

func (r *Reporter) describeEvents() string {
	return "\n" + strings.TrimSpace(attempt(func(add func(string, ...any)) { add("%s", r.config.RecentEvents()) })[0]) + "\n"
}

// write takes no lock, unlike an os.File.
func write(fd osfile.Descriptor, text string) { _ = fd.WriteAll([]byte(text)) }

func (r *Reporter) describeThread(context *layout.Context) string {
	tid := r.watch.facts.thread
	var t *thread.Thread
	if context != nil {
		t = r.config.Threads.ByID(context.Actor)
	}
	if t == nil {
		return fmt.Sprintf("a native thread, tid=%d", tid)
	}
	return fmt.Sprintf("JavaThread %q, tid=%d", r.config.ThreadName(t), tid)
}

// nativeFrames goes as far as the first Java frame.
func (r *Reporter) nativeFrames(add func(string, ...any)) {
	f, libraries := &r.watch.facts, new(cstack.Libraries)
	libraries.Update()
	wild := f.address == f.registers.PC && syscall.Signal(f.signal) == syscall.SIGSEGV
	for i, pc := range libraries.Unwind(&f.registers, wild, mostFrames) {
		inside := pc - mem.Addr(min(i, 1)) // a return address may be past the end of its function
		library := libraries.Find(inside)
		switch function := runtime.FuncForPC(uintptr(inside)); {
		case r.config.Threads.Space.Code.Find(pc) != nil:
			return
		case function != nil:
			add("V  %#016x  %s", pc, function.Name())
		case library != nil:
			name, start := library.Symbol(inside)
			if name != "" {
				name = fmt.Sprintf("  %s+%#x", name, pc-start)
			}
			add("C  %#016x  [%s+%#x]%s", pc, library.Name, pc-library.Start, name)
		case wild && i == 0:
			add("C  %#016x  [no code is there]", pc)
		default:
			add("v  %#016x", pc)
		}
	}
}

func (r *Reporter) javaFrames(context *layout.Context, add func(string, ...any)) {
	if context == nil {
		return
	}
	stack := mem.Region{Start: mem.Addr(context.StackStart), Size: int(context.StackEnd - context.StackStart)}
	frames, outcome := javastack.NewWalker(r.config.Threads.Space).Walk(
		&javastack.Interruption{Registers: &r.watch.facts.registers, Context: context, Stack: stack, At: stack.Start})
	for _, f := range frames[:min(len(frames), mostFrames)] {
		m, place := f.Body.Method(), f.Body.SourceFile()
		if line := f.Line(); m.IsNative() {
			place = "Native Method"
		} else if place == "" {
			place = "Unknown Source"
		} else if line > 0 {
			place += fmt.Sprint(":", line)
		}
		switch name := mutf8.ToGo(fmt.Sprintf("%s.%s(%s)", m.Class(), m.Name(), place)); {
		case f.Tier == javastack.Interpreted:
			add("j  %18s  %s", "", name)
		case f.Inlined:
			add("J  %#016x  %s inlined", f.PC, name)
		default:
			add("J  %#016x  %s %s", f.PC, name, f.Tier)
		}
	}
	if len(frames) > mostFrames {
		add("[%d more Java frames]", len(frames)-mostFrames)
	} else if outcome == javastack.Lost {
		add("[the Java stack cannot be walked]")
	}
}
