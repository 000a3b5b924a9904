package jvm

import (
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

func (n *Natives) properties(t *thread.Thread, _ args) (value, error) {
	var pairs []string
	for _, p := range vm.Properties(n.Options) {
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
