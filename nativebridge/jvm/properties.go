package jvm

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// Version is the VM's own version, as java.vm.version shows it.
const Version = "0.1"

func (n *Natives) properties(t *thread.Thread, _ args) (value, error) {
	var pairs []string
	for _, p := range Properties(n.Options) {
		pairs = append(pairs, p.Key, p.Value)
	}
	encoding := localeEncoding()
	// ASCII has no meaning for other bytes, and containers with no locale pass UTF-8.
	if !n.Options.InLocale || encoding == "UTF-8" || encoding == "ANSI_X3.4-1968" {
		return n.goStrings(t, pairs)
	}
	b := n.Build(t)
	return b.Result(b.Array("java/lang/String", len(pairs), func(i int) model.Handle {
		return b.Make(func() (model.Ref, error) { return n.decode(t, pairs[i], encoding) })
	}))
}

// localeEncoding follows libjava's call of setlocale, which comes just before it asks for the VM's properties.
func localeEncoding() string {
	const codeset = 14
	return mem.Addr(gate.Call(gate.Symbol("nl_langinfo"), codeset)).CString()
}

// decode falls back on UTF-8 for an encoding that java.base lacks, as the JDK does for file names.
func (n *Natives) decode(t *thread.Thread, text, encoding string) (model.Ref, error) {
	b := n.Build(t)
	decoded, err := b.Result(b.New("java/lang/String", "([BLjava/lang/String;)V", b.Bytes([]byte(text)), b.String(encoding)))
	if err != nil {
		t.Catch()
		return n.Heap.NewString(t, mutf8.FromGo(text))
	}
	return decoded.Ref(), nil
}

// Properties returns the system properties that the VM gives the class library. The last value of a key wins.
func Properties(o *options.Options) []options.Property {
	mode := "mixed mode"
	if o.JIT.Disabled {
		mode = "interpreted mode"
	}
	pairs := []string{
		"java.home", o.JavaHome,
		"sun.boot.library.path", filepath.Join(o.JavaHome, "lib"),
		"java.library.path", libraryPath(),
		"java.class.path", "",
		"java.vm.name", "Troupe 64-Bit VM",
		"java.vm.vendor", "The Troupe project",
		"java.vm.version", Version,
		"java.vm.info", mode,
		"java.vm.compressedOopsMode", "Non-zero disjoint base", // without it, size estimators take a reference for 8 bytes
		"java.vm.specification.name", "Java Virtual Machine Specification",
		"java.vm.specification.vendor", "Oracle Corporation",
		"java.vm.specification.version", "25",
		"jdk.debug", "release",
	}
	if !o.JIT.Disabled {
		pairs = append(pairs, "sun.management.compiler", "Troupe JIT")
	}
	if len(o.BootClassPath) > 0 {
		pairs = append(pairs, "jdk.boot.class.path.append", strings.Join(o.BootClassPath, ":"))
	}
	var own []options.Property
	for pair := range slices.Chunk(pairs, 2) {
		own = append(own, options.Property{Key: pair[0], Value: pair[1]})
	}
	return append(own, o.Properties...)
}

// agentProperties fills in what the debugger's agent publishes about the VM.
func (n *Natives) agentProperties(t *thread.Thread, a args) (value, error) {
	command, _ := n.Options.Property("sun.java.command")
	for _, p := range [...][2]string{{"sun.java.command", command}, {"sun.jvm.flags", ""}, {"sun.jvm.args", strings.Join(n.Options.VMArguments, " ")}} {
		b := n.Build(t)
		key, text := b.Name(p[0]), b.String(mutf8.FromGo(p[1]))
		_, err := b.Result(text)
		if err == nil {
			put := n.Space.ClassOf(a.Ref(0)).Method("put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;")
			_, err = n.Engine.Call(t, put, a.Ref(0).Value(), key.Value(), text.Value())
		}
		if err != nil {
			return null, err
		}
	}
	return a.Ref(0).Value(), nil
}

func libraryPath() string {
	const system = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"
	if path, ok := syscall.Getenv("LD_LIBRARY_PATH"); ok {
		return path + ":" + system
	}
	return system
}
