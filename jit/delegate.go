package jit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/classloader/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/frontend"
	"github.com/troupe-vm/troupe/jit/opt"
	"github.com/troupe-vm/troupe/jit/remote"
	"github.com/troupe-vm/troupe/jit/transcript"
)

// delegate is a compiler's link to a JIT server.
type delegate struct {
	*remote.Client
	fatal func(error) // nil unless the server is required
	// These are used with VM access by the compiler actor, and cleared with the world stopped.
	identities map[layout.Offset]transcript.Identity
	wirings    map[layout.Offset][]transcript.Place
}

// UseServer has a server run the optimizer. If the options require that, fatal is told when it
// fails, and must end the VM. It must come before the first Compile.
func (c *Compiler) UseServer(o options.JITServer, fatal func(error)) error {
	client, err := remote.New(o, func(event string) {
		if c.options.Verbose {
			fmt.Fprintf(c.log, "jit: %s\n", event)
		}
	})
	if err != nil {
		return err
	}
	c.server = &delegate{Client: client, identities: map[layout.Offset]transcript.Identity{}, wirings: map[layout.Offset][]transcript.Place{}}
	if o.Required {
		c.server.fatal = fatal
	}
	return nil
}

// Disconnect ends any wait for a server. It is safe from any goroutine.
func (c *Compiler) Disconnect() {
	if c.server != nil {
		c.server.Close()
	}
}

func (d *delegate) redefined() {
	clear(d.identities)
	clear(d.wirings)
	d.Redefined()
}

func (d *delegate) unloading(classes []*model.Class) {
	offsets := make([]layout.Offset, len(classes))
	for i, c := range classes {
		offsets[i] = c.Offset()
		delete(d.identities, offsets[i])
		delete(d.wirings, offsets[i])
	}
	d.Unloading(offsets)
}

// outcome is what has come of running the optimizer, here or elsewhere.
type outcome struct {
	remote.Result
	err error
}

func (o *outcome) origin() string {
	var origin string
	if o.Cached {
		origin = fmt.Sprintf(", from a server's cache in %d round trips", o.RoundTrips)
	} else if o.ID != nil {
		origin = fmt.Sprintf(", by a server in %d round trips", o.RoundTrips)
	}
	for _, reason := range o.Rejected {
		origin += fmt.Sprintf("; in cached code %v", reason)
	}
	return origin
}

// runOptimizer must be called without VM access. Only the VM's own optimizer can show its work.
func (c *Compiler) runOptimizer(o *oracle, r *opt.Request, spent [][]byte) (done outcome) {
	if c.server != nil && r.Decisions == nil {
		s := &witness{oracle: o, delegate: c.server, job: transcript.Job{Body: r.Body, Target: r.Target, Entry: r.Entry, Check: r.Check, DeoptPeriod: r.DeoptPeriod}}
		done.Result, done.err = c.server.Compile(s, spent)
		switch {
		case done.err == nil, errors.Is(done.err, opt.ErrDeclined), errors.Is(done.err, remote.ErrInterrupted):
			return done
		case errors.Is(done.err, remote.ErrUnavailable) && c.server.fatal != nil:
			c.server.fatal(fmt.Errorf("-XX:+RequireJITServer: %w", done.err))
			return outcome{err: remote.ErrInterrupted}
		case c.options.Verbose:
			fmt.Fprintf(c.log, "jit: %s is left to this VM: %v\n", &s.job, done.err)
		}
		s.Answering(s.Restart)
	}
	code, err := opt.Compile(o, r)
	return outcome{remote.Result{Code: code}, err}
}

// witness is an oracle, with what only a server asks.
type witness struct {
	*oracle
	*delegate
	job transcript.Job
}

func (s *witness) Answering(ask func()) {
	s.t.AcquireAccess()
	defer s.t.ReleaseAccess()
	if !s.cancelled {
		s.answering = true
		defer func() { s.answering = false }()
		ask()
	}
}

func (s *witness) Restart() {
	s.objects, s.met, s.receivers = nil, nil, nil
	clear(s.held)
}

func (s *witness) Job() transcript.Job        { return s.job }
func (s *witness) Receivers() []layout.Offset { return s.receivers }

func (s *witness) Initialized(class layout.Offset) bool {
	return s.space.ClassAt(class).State() == model.Initialized
}

func (s *witness) Sole(method layout.Offset) bool { return s.space.MethodAt(method).Sole.Holds() }

func (s *witness) Identity(class layout.Offset) transcript.Identity {
	identity, ok := s.identities[class]
	if ok {
		return identity
	}
	c := s.space.ClassAt(class)
	content := []byte(c.Name)
	if c.IsArray() {
		element := s.Identity(c.Element.Offset())
		content = element[:]
	} else if c.File != nil {
		content = c.File.Bytes
	}
	sum := sha256.Sum256(content)
	s.identities[class] = transcript.Identity(sum[:])
	return s.identities[class]
}

// wired gives, for each class of java.lang.invoke that a call goes through, the one field
// that the optimizer folds, or "" for all that are final.
var wired = map[string]string{
	"MethodHandle": "", "VarHandle": "", "VarHandle$AccessDescriptor": "", "CallSite": "", "VarForm": "memberName_table", "LambdaForm": "vmentry",
}

func (s *witness) Wiring(object frontend.Object) []transcript.Place {
	const prefix, mostAccessModes = "java/lang/invoke/", 40
	places, ok := s.wirings[object.Class]
	if ok {
		return places
	}
	class := s.space.ClassAt(object.Class)
	if class.Name == "[L"+prefix+"MemberName;" {
		for i := range min(object.Length, mostAccessModes) {
			places = append(places, transcript.Place{Offset: layout.ArrayData + i<<layout.Ref.Shift(), Kind: layout.Ref})
		}
		return places
	}
	var fields []*model.Field
	for c := class; c != nil && !ok; c = c.Super {
		fields = append(fields, c.Fields...)
		only, isWired := wired[strings.TrimPrefix(c.Name, prefix)]
		if ok = isWired && c.Loader.IsBoot(); !ok {
			continue
		}
		for _, f := range fields {
			if !f.IsStatic() && (f.Name == only || only == "" && (f.Is(classfile.AccFinal) || f.Name == "isFrozen")) {
				places = append(places, transcript.Place{Offset: f.Offset, Kind: f.Kind()})
			}
		}
	}
	s.wirings[object.Class] = places
	return places
}
