package troupe

import (
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
)

// An Option configures a VM. Where two disagree, the later wins. No environment
// variable adds any: JAVA_TOOL_OPTIONS and CLASSPATH are ignored.
type Option func(*config)

type config struct {
	flags                  []string
	classPath              []string
	javaHome               string
	stdin                  io.Reader
	stdout, stderr         io.Writer
	poolSize, maxAbandoned int
	interrupt              bool
	natives                []binding
}

type binding struct {
	class, method string
	function      any
}

func newConfig(options []Option) *config {
	const callsPerProcessor, leastPool, maxAbandoned = 4, 16, 64
	c := &config{
		stdout: os.Stdout, stderr: os.Stderr,
		poolSize: max(callsPerProcessor*runtime.GOMAXPROCS(0), leastPool), maxAbandoned: maxAbandoned,
	}
	for _, option := range options {
		option(c)
	}
	return c
}

// WithClassPath adds jars and directories to the class path, which starts empty.
// "lib/*" stands for the jars in lib. New fails if an entry does not exist.
func WithClassPath(entries ...string) Option {
	entries = slices.Clone(entries)
	return func(c *config) { c.classPath = append(c.classPath, entries...) }
}

// WithOptions passes flags of the java command, one word to a string:
//
//	troupe.WithOptions("-Duser.timezone=UTC", "--add-modules", "java.sql", "-ea")
//
// New fails for a flag that is unknown, or that says what to run, as -jar does.
func WithOptions(flags ...string) Option {
	flags = slices.Clone(flags)
	return func(c *config) { c.flags = append(c.flags, flags...) }
}

// WithMaxHeap limits the Java heap, as -Xmx does. The default is a quarter of the
// memory that the process may use, for each VM. GOMEMLIMIT does not count this heap.
func WithMaxHeap(bytes int64) Option { return WithOptions("-Xmx" + strconv.FormatInt(bytes, 10)) }

// WithJavaHome names the JDK 25, or the runtime made from one by jlink, whose class
// library the VM runs. The default is the first among TROUPE_JAVA_HOME, JAVA_HOME,
// the java commands on PATH and /usr/lib/jvm.
func WithJavaHome(dir string) Option { return func(c *config) { c.javaHome = dir } }

// WithStdin sets what System.in and FileDescriptor.in read. By default they are empty.
// Unless r is an *os.File, a goroutine reads ahead from it.
func WithStdin(r io.Reader) Option { return func(c *config) { c.stdin = r } }

// WithStdout sets where System.out and FileDescriptor.out write, in UTF-8. The default
// is os.Stdout, and nil discards. Writes to the two output streams come one at a
// time, on Java's threads. They must not call the VM.
func WithStdout(w io.Writer) Option { return func(c *config) { c.stdout = orDiscard(w) } }

// WithStderr is WithStdout for System.err and FileDescriptor.err. The default is os.Stderr.
func WithStderr(w io.Writer) Option { return func(c *config) { c.stderr = orDiscard(w) } }

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

// WithPoolSize sets how many calls run at once. Others wait their turn, holding no OS
// thread. The default is four times GOMAXPROCS, and at least 16.
func WithPoolSize(threads int) Option { return func(c *config) { c.poolSize = threads } }

// WithMaxAbandoned sets how many cancelled calls may go on running Java code. They
// leave the pool, and while there are this many, calls fail with [ErrBusy]. The default is 64.
func WithMaxAbandoned(calls int) Option { return func(c *config) { c.maxAbandoned = calls } }

// WithInterrupt makes a cancelled call interrupt its Java thread. No later call
// inherits the interrupt. It is off by default, because an interrupt closes any NIO
// channel that the thread is using, and other calls may share that channel.
func WithInterrupt() Option { return func(c *config) { c.interrupt = true } }

// WithAttach lets jps list the process, and jcmd, jstack and jmap attach to this VM, for the
// same user. They can read its heap and load agents into it. The socket is open from the start,
// so no tool sends the host SIGQUIT. New fails while another VM of the process has this option.
func WithAttach() Option { return WithOptions("-XX:+StartAttachListener") }

// WithNative binds a Go function to a native method, of a class of any loader:
//
//	troupe.WithNative("com.example.App", "lookUp", func(ctx context.Context, key string) (int64, error) { ... })
//
// The function may begin with a context, then for an instance method may take the
// receiver as an *Object, and then takes the method's parameters. Each has a type from
// the table of values, or is an *Object or an any. It returns the result unless that
// is void, and then optionally an error.
//
// An error, a panic or runtime.Goexit becomes a RuntimeException, and an [*Exception] is
// thrown again as it was. The function may call the VM. It should do so with the context that
// it is given, or one made from it, so that such calls never wait for the pool.
//
// New fails if the class is on the class path and has no such native method.
func WithNative(class, method string, function any) Option {
	return func(c *config) { c.natives = append(c.natives, binding{class, method, function}) }
}
