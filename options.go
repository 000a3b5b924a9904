package troupe

import (
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// An Option configures a VM. Where two disagree, the later wins. No environment
// variable adds any: JAVA_TOOL_OPTIONS and CLASSPATH are ignored.
type Option func(*config)

type config api.Config

func newConfig(options []Option) *api.Config {
	const callsPerProcessor, leastPool, maxAbandoned = 4, 16, 64
	c := &config{
		Stdout: os.Stdout, Stderr: os.Stderr,
		PoolSize: max(callsPerProcessor*runtime.GOMAXPROCS(0), leastPool), MaxAbandoned: maxAbandoned,
	}
	for _, option := range options {
		option(c)
	}
	return (*api.Config)(c)
}

// WithClassPath adds jars and directories to the class path, which starts empty.
// "lib/*" stands for the jars in lib. New fails if an entry does not exist.
func WithClassPath(entries ...string) Option {
	entries = slices.Clone(entries)
	return func(c *config) {
		for _, path := range entries {
			c.ClassPath = append(c.ClassPath, api.ClassPathEntry{Path: path})
		}
	}
}

// WithClassPathFS adds the jars and directories of fsys that match the patterns, which
// are those of [fs.Glob], and any in fsys that those jars name in their Class-Path:
//
//	//go:embed lib/*.jar
//	var jars embed.FS
//
//	troupe.WithClassPathFS(jars, "lib/*.jar")
//
// New reads them into memory, and writes no file. It fails if a pattern matches nothing.
func WithClassPathFS(fsys fs.FS, patterns ...string) Option {
	files := &api.EmbeddedFiles{FS: fsys, Patterns: slices.Clone(patterns)}
	return func(c *config) { c.ClassPath = append(c.ClassPath, api.ClassPathEntry{Embedded: files}) }
}

// WithBundle uses the runtime, the jars, the flags and the cache of a bundle, so that no JDK need be
// installed. The package that troupe bundle --go writes calls it with its embedded file, which must not be changed.
//
// Other flags override the bundle's. A later [WithJavaHome] replaces its runtime, and the cache with it. A VM can have one bundle.
func WithBundle(contents []byte) Option {
	bundle := &api.Bundle{Contents: contents, Source: sourceDigest}
	return func(c *config) {
		c.JavaHome, c.ClassPath = "", append(c.ClassPath, api.ClassPathEntry{Bundle: bundle})
	}
}

// WithOptions passes flags of the java command, one word to a string:
//
//	troupe.WithOptions("-Duser.timezone=UTC", "--add-modules", "java.sql", "-ea")
//
// New fails for a flag that is unknown, or that says what to run, as -jar does.
func WithOptions(flags ...string) Option {
	flags = slices.Clone(flags)
	return func(c *config) { c.Flags = append(c.Flags, flags...) }
}

// WithMaxHeap limits the Java heap, as -Xmx does. The default is a quarter of the
// memory that the process may use, for each VM. GOMEMLIMIT does not count this heap.
func WithMaxHeap(bytes int64) Option { return WithOptions("-Xmx" + strconv.FormatInt(bytes, 10)) }

// WithJavaHome names the JDK 25, or the runtime made from one by jlink, whose class
// library the VM runs. The default is the first among TROUPE_JAVA_HOME, JAVA_HOME,
// the java commands on PATH and /usr/lib/jvm.
func WithJavaHome(dir string) Option { return func(c *config) { c.JavaHome = dir } }

// WithStdin sets what System.in and FileDescriptor.in read. By default they are empty.
// Unless r is an *os.File, a goroutine reads ahead from it.
func WithStdin(r io.Reader) Option { return func(c *config) { c.Stdin = r } }

// WithStdout sets where System.out and FileDescriptor.out write, in UTF-8. The default
// is os.Stdout, and nil discards. Writes to the two output streams come one at a
// time, on Java's threads. They must not call the VM.
func WithStdout(w io.Writer) Option { return func(c *config) { c.Stdout = orDiscard(w) } }

// WithStderr is WithStdout for System.err and FileDescriptor.err. The default is os.Stderr.
func WithStderr(w io.Writer) Option { return func(c *config) { c.Stderr = orDiscard(w) } }

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

// WithPoolSize sets how many calls run at once. Others wait, holding no OS
// thread. The default is four times GOMAXPROCS, and at least 16.
func WithPoolSize(threads int) Option { return func(c *config) { c.PoolSize = threads } }

// WithMaxAbandoned sets how many cancelled calls may go on running Java code. They
// leave the pool, and while there are this many, calls fail with [ErrBusy]. The default is 64.
func WithMaxAbandoned(calls int) Option { return func(c *config) { c.MaxAbandoned = calls } }

// WithInterrupt makes a cancelled call interrupt its Java thread. No later call
// inherits the interrupt. It is off by default, because an interrupt closes any NIO
// channel that the thread is using, and other calls may share that channel.
func WithInterrupt() Option { return func(c *config) { c.Interrupt = true } }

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
	return func(c *config) {
		c.Natives = append(c.Natives, api.Binding{Class: class, Method: method, Function: function})
	}
}

// WithStopAfter unwinds the Java code of a cancelled call that is still running after d, by throwing
// ThreadDeath in it. Finally blocks run, and locks are released. The VM stays sound, but the objects
// that the code was changing may be left half changed: discard them.
func WithStopAfter(d time.Duration) Option { return func(c *config) { c.StopAfter = &d } }
