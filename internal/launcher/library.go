package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/troupe-vm/troupe/internal/boot"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/nativebridge"
)

// Library is libjvm.so, as its C half describes it. A process has one, which creates one VM.
type Library struct {
	// Path is the library's file, with symbolic links resolved. Loader is the dynamic loader's, which can run it as a program.
	Path, Loader string
	// BindExports is the C function that nativebridge.ExportThrough takes.
	BindExports mem.Addr
	// Print is the C function void(hook, int is_error, const char *text), which gives text to a vfprintf hook.
	Print mem.Addr
	// HostActions is what signals.ShareWithHost takes.
	HostActions mem.Addr
	// Created is the JavaVM that JNI_GetCreatedJavaVMs returns, or 0.
	Created *mem.Addr
	// StackSize is what JNI_GetDefaultJavaVMInitArgs gives as that of a Java thread.
	StackSize *int32

	creating atomic.Bool
	spent    bool // a VM has begun to boot, so the JDK's libraries hold its state
}

// The results of JNI_CreateJavaVM.
const (
	statusOK      = 0
	statusError   = -1
	statusExists  = -5
	statusInvalid = -6
)

// initArguments is JavaVMInitArgs, and initOption is JavaVMOption.
type (
	initArguments struct {
		_, count           int32
		options            mem.Addr
		ignoreUnrecognized bool
	}
	initOption struct{ text, extra mem.Addr }
)

// hooks are the C functions that the options of those names give, or 0.
type hooks struct{ vfprintf, exit, abort mem.Addr }

// CreateFunction returns JNI_CreateJavaVM, for arguments that are not null and a version that is supported.
func (l *Library) CreateFunction() (mem.Addr, error) {
	nativebridge.ExportThrough(l.BindExports)
	table, err := gate.NewTable(1, func(_ int, f *gate.Frame) {
		f.Return(uint64(l.create(mem.Addr(f.Arg(0)), mem.Addr(f.Arg(1)), mem.At[initArguments](mem.Addr(f.Arg(2))))))
	}, func(value any, stack []byte) { panic(fmt.Sprintf("BUG: JNI_CreateJavaVM: %v\n\n%s", value, stack)) })
	if err != nil {
		return 0, err
	}
	return table.Entry(0), nil
}

func (l *Library) create(vmResult, envResult mem.Addr, args *initArguments) int32 {
	if l.creating.Swap(true) {
		return statusExists
	}
	defer l.creating.Store(false)
	flags, hooks, err := args.read()
	h := l.newHost(hooks)
	if l.spent {
		return h.refuse(statusError, errors.New("a process can create only one VM, even if that one has ended"))
	} else if err != nil {
		return h.refuse(statusInvalid, err)
	}
	home, err := l.home(flags)
	if err != nil {
		return h.refuse(statusError, err)
	}
	launch, err := options.ParseInvocation(home, flags, args.ignoreUnrecognized, hostGetenv)
	if refusal, ok := errors.AsType[options.VMFlagsError](err); ok && refusal.Notice != "" {
		fmt.Fprint(h.stdout, refusal.Notice)
	}
	if unknown, ok := errors.AsType[options.UnknownFlagError](err); ok && !strings.HasPrefix(unknown.Flag, "-XX:") {
		return h.refuse(statusError, err) // HotSpot tells these apart
	} else if err != nil {
		return h.refuse(statusInvalid, err)
	}
	for _, line := range launch.Warnings {
		fmt.Fprintln(h.stderr, line)
	}
	if text := answer(launch, home); text != "" {
		fmt.Fprint(h.stdout, text)
		gate.Call(gate.Symbol("exit"), 0) // as on HotSpot
	}
	if cache := launch.Options.SharedCache; cache.Utility != options.NoUtility {
		err := sharedcache.RunUtility(cache, home.Dir, h.stdout)
		return h.refuse(statusError, cmp.Or(err, boot.ErrReported)) // as on OpenJ9, a utility makes no VM
	}
	javaVM, env, err := h.create(launch.Options)
	if err != nil {
		return h.refuse(statusError, err)
	}
	atomic.StoreInt32(l.StackSize, int32(launch.Options.StackSize))
	*mem.At[mem.Addr](vmResult), *mem.At[mem.Addr](envResult) = javaVM, env
	return statusOK
}

// answer returns the text that an option asks for in place of a VM, or "".
func answer(launch *options.Launch, home jdk.Home) string {
	switch {
	case launch.Options.FlagReports.Initial:
		return options.InitialFlagTable()
	case launch.ExitAfterVersion:
		return vm.InternalVersion(home) + "\n"
	}
	return launch.Help.Text(options.JavaCommand)
}

// hostGetenv reads C's environment, which the host may have corrected since Go copied it at the first attempt.
func hostGetenv(name string) string {
	text := gate.CString(name)
	if text == 0 {
		return ""
	}
	defer gate.Free(text)
	return mem.Addr(gate.Call(gate.Symbol("getenv"), uintptr(text))).CString()
}

func (a *initArguments) read() (flags []string, found hooks, err error) {
	if a.count < 0 || a.count > 0 && a.options == 0 {
		return nil, found, errors.New("JavaVMInitArgs has a negative nOptions, or null for its options")
	}
	for i := range int(a.count) {
		option := mem.Slice[initOption](a.options, int(a.count))[i]
		if option.text == 0 {
			return nil, found, fmt.Errorf("option %d of JavaVMInitArgs has a null optionString", i)
		}
		switch text := option.text.CString(); text {
		case "vfprintf":
			found.vfprintf = option.extra
		case "exit":
			found.exit = option.extra
		case "abort":
			found.abort = option.extra
		default:
			flags = append(flags, text)
		}
	}
	return flags, found, nil
}

// home returns the JDK that the library lies in. One that lies in none finds a JDK as the troupe command does.
func (l *Library) home(flags []string) (jdk.Home, error) {
	for _, flag := range slices.Backward(flags) {
		if dir, given := strings.CutPrefix(flag, "-Djava.home="); given {
			return jdk.At(dir)
		}
	}
	if dir, within := strings.CutSuffix(filepath.Dir(l.Path), "/lib/server"); within {
		return jdk.At(dir)
	}
	return jdk.Find()
}

// streams returns where the VM's own messages go. Java's System.out and System.err do not go through the hook.
func (l *Library) streams(hook mem.Addr) (stdout, stderr io.Writer) {
	if hook == 0 {
		return os.Stdout, os.Stderr
	}
	return hookWriter{l.Print, hook, 0}, hookWriter{l.Print, hook, 1}
}

type hookWriter struct {
	print, hook mem.Addr
	isError     uintptr
}

func (w hookWriter) Write(bytes []byte) (int, error) {
	text := gate.CString(string(bytes))
	if text == 0 {
		return 0, errors.New("there is no memory for a message to the vfprintf hook")
	}
	defer gate.Free(text)
	gate.Call(w.print, uintptr(w.hook), w.isError, uintptr(text))
	return len(bytes), nil
}

// program runs the library, and never the C program that has loaded it.
func (l *Library) program() program { return program{l.Loader, []string{l.Loader, l.Path}} }

// Run is for the library run as a program, which only its own VMs have use for. It returns the exit status.
func (l *Library) Run(args []string) int {
	if !IsSnapshotCommand(args) {
		return report(0, errors.New("this is Troupe's libjvm.so, which a C program loads; the command is troupe"))
	}
	nativebridge.ExportThrough(l.BindExports)
	return report(0, l.program().runSnapshotCommand(args[0], args[1]))
}
